// keep, drop and sample.
#include "base/bytes.h"
#include "steps/step.h"

namespace oncelog::steps {

Loaded LoadStep(const config::step::Choose& settings, const config::Flow& /*flow*/) {
  ASSIGN_OR_RETURN(const auto condition, condition::Condition::Parse(settings.condition));
  return Applying([condition, keep = settings.keep](Record& record) {
    if (record.Meets(condition) != keep) record.Drop();
  });
}

Loaded LoadStep(const config::step::Sample& settings, const config::Flow& /*flow*/) {
  constexpr int kDrawBits = 53;  // What a double holds exactly.
  const auto kept_below = static_cast<std::uint64_t>(settings.percent / 100 * static_cast<double>(1ULL << kDrawBits));
  // The seed sets the draw apart from every other use of the hash, such as choosing a partition.
  const std::uint64_t seed = StableHash("sample " + settings.salt);
  const auto by = settings.by.empty() ? std::nullopt : std::make_optional<Field>(settings.by);
  return Applying([kept_below, seed, by](Record& record) {
    std::string_view drawn = by ? record.Key(*by).value_or("") : record.User();
    if (drawn.empty()) drawn = BytesOf(record.item().entry.fingerprint);
    if (StableHash(drawn, seed) >> (64 - kDrawBits) >= kept_below) record.Drop();
  });
}

}  // namespace oncelog::steps
