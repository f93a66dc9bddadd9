#include "replay/dead_letters.h"

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "event/record.h"
#include "record/reader.h"
#include "stream/scan.h"
#include "topology/topology.h"

namespace oncelog::replay {
namespace {

constexpr std::string_view kResolutionFormat = "\x01";

std::optional<Letter> LetterOf(record::Reader& reader, const stream::Message& message) {
  const std::string_view json = message.record.value;
  const auto members = reader.Members(json);
  const auto text = [members](std::string_view name) { return record::Find(members, name).text; };
  const auto fingerprint = event::FromHex(text("fingerprint"));
  const auto received_at = ParseRfc3339(text("receivedAt"));
  if (!fingerprint || !received_at) return std::nullopt;
  Letter letter{.offset = message.offset,
                .fingerprint = *fingerprint,
                .received_at = *received_at,
                .cut = record::Find(members, "cut").json == "true",
                .flow = text("flow"),
                .source = text("source"),
                .reason = text("reason"),
                .event = record::Find(members, "event").json,
                .json = json};
  for (std::uint8_t stage = 1; event::RejectedBy{stage} <= event::RejectedBy::kWebhook; ++stage) {
    if (event::StageName(event::RejectedBy{stage}) == text("stage")) letter.stage = event::RejectedBy{stage};
  }
  if (unsigned attempt = 0; absl::SimpleAtoi(text("attempt"), &attempt)) letter.attempt = attempt;
  return letter;
}

bool Passes(const Letter& letter, const LetterFilter& filter) {
  const auto fits = [](std::string_view wanted, std::string_view found) { return wanted.empty() || wanted == found; };
  return fits(filter.flow, letter.flow) && fits(filter.source, letter.source) && fits(filter.reason, letter.reason) &&
         letter.received_at >= filter.from && letter.received_at < filter.to;
}

}  // namespace

absl::Status VisitOpenLetters(stream::Log& log, const LetterFilter& filter,
                              const std::function<absl::Status(const Letter&)>& visit) {
  absl::flat_hash_set<std::string> resolved;
  RETURN_IF_ERROR(
      stream::Scan(log, {.partition = {.stream = topology::kResolved}}, [&](const stream::Message& message) {
        resolved.emplace(message.record.value);
        return absl::OkStatus();
      }));
  absl::flat_hash_set<std::string> wanted;
  for (const std::string& hex : filter.fingerprints) wanted.insert(absl::AsciiStrToLower(hex));

  // A letter that fails again while this runs is for the next call.
  const stream::Partition dead{.stream = topology::kDead};
  ASSIGN_OR_RETURN(const stream::Bounds bounds, log.GetBounds(dead));
  record::Reader reader;
  return stream::Scan(log, {.partition = dead}, [&](const stream::Message& message) {
    const std::optional<Letter> letter = LetterOf(reader, message);
    const bool is_open = letter && message.offset < bounds.end && Passes(*letter, filter) &&
                         (wanted.empty() || wanted.contains(event::ToHex(letter->fingerprint))) &&
                         !resolved.contains(ResolutionOf(*letter));
    return is_open ? visit(*letter) : absl::OkStatus();
  });
}

// By its place, since an equal letter is a new one if it comes after the dedup window, or from a flow made anew.
std::string ResolutionOf(const Letter& letter) {
  return absl::StrCat(kResolutionFormat, event::ToHex(letter.fingerprint), " ", std::to_underlying(letter.offset));
}

}  // namespace oncelog::replay
