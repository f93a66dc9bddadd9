#include "config/join_key.h"

#include <algorithm>
#include <ranges>

#include "condition/condition.h"
#include "config/step_fields.h"

namespace oncelog::config {
namespace {

// A field that cannot be read has been refused already.
class JoinKey {
 public:
  explicit JoinKey(const std::string& field) : path_(condition::ParsePath(field).value_or(condition::Path())) {}

  bool IsLostBy(const step::Conceal& conceal) const { return LiesInAny(conceal.fields); }
  bool IsLostBy(const step::Pick& pick) const {
    const auto* name = path_.empty() ? nullptr : std::get_if<std::string>(&path_.front());
    return name != nullptr && !step::IsFixed(*name) && *name != "event" && !LiesInAny(pick.fields);
  }
  bool IsLostBy(const auto& /*other*/) const { return false; }

  bool IsSetBy(const step::Rename& rename) const { return LiesInAny(rename.targets | std::views::values); }
  bool IsSetBy(const auto& other) const {
    if constexpr (requires { other.into; }) return LiesIn(other.into);
    return false;
  }

 private:
  bool LiesIn(const std::string& field) const {
    const absl::StatusOr<condition::Path> outer = condition::ParsePath(field);
    return outer.ok() && Covers(*outer, path_);
  }
  bool LiesInAny(const auto& fields) const {
    return std::ranges::any_of(fields, [this](const std::string& field) { return LiesIn(field); });
  }

  condition::Path path_;
};

}  // namespace

bool LosesKeyBeforeJoin(const Steps& steps, const Join& join) {
  const JoinKey key(join.key);
  bool lost = false;
  for (const Step& one : steps.list) {
    if (std::holds_alternative<step::JoinPlace>(one.action)) break;
    std::visit(
        [&](const auto& action) {
          lost = (lost && !key.IsSetBy(action)) || (one.only_if.empty() && key.IsLostBy(action));
        },
        one.action);
  }
  return lost;
}

}  // namespace oncelog::config
