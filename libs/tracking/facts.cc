#include "tracking/facts.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "event/entry.h"
#include "tracking/parser.h"

namespace oncelog::tracking {
namespace {

// Empty for a type that has no fixed name.
std::string_view NameOfType(std::string_view type) {
  for (const std::string_view name : {"$page", "$screen", "$identify", "$group", "$alias"}) {
    if (name.substr(1) == type) return name;
  }
  return {};
}

std::optional<Rejection> JudgeJson(const Message& message, const config::Limits& limits) {
  switch (message.flaw) {
    case Flaw::kNotObject:
      return Rejection{"not_an_object", "The event is not a JSON object."};
    case Flaw::kInvalidJson:
      return Rejection{"invalid_json", "The event is not valid JSON. The part at fault is kept as a string."};
    case Flaw::kTooDeep:
      return Rejection{"too_deep", absl::StrCat("The event has more than ", limits.nesting,
                                                " levels of nesting. The member at fault is kept as a string.")};
    case Flaw::kNone:
      break;
  }
  if (message.sent_bytes <= limits.event_bytes) return std::nullopt;
  return Rejection{"too_large", absl::StrCat("The event has ", message.sent_bytes, " bytes; the limit is ",
                                             limits.event_bytes, ".")};
}

// The text of the last member called `name`; empty unless that is a string.
std::string TextOf(const Facts& facts, std::string_view name) {
  const auto found = std::ranges::find_last(facts.members, name, &Member::name);
  if (found.empty() || !found.front().value().starts_with('"')) return {};
  const std::string_view quoted = found.front().value();
  std::pmr::monotonic_buffer_resource arena;
  return std::string(Unescape(quoted.substr(1, quoted.size() - 2), arena));
}

// A reason becomes a metric's label, so the client chooses only among those that access has itself.
Rejection AsReported(const Facts& facts) {
  static constexpr auto kReasons =
      std::to_array<std::string_view>({"not_an_object", "invalid_json", "too_deep", "too_large", "unknown_type",
                                       "missing_name", "missing_user", "field_too_long"});
  const auto* reason = std::ranges::find(kReasons, TextOf(facts, "reason"));
  const std::string detail = TextOf(facts, "detail");
  return {reason == kReasons.end() ? kUnreadable : *reason,
          detail.empty() ? "The sender could not read this input." : detail};
}

Rejection TooLong(std::string_view what) {
  return {"field_too_long", absl::StrCat(what, " is longer than ", event::kFieldBytesMax, " bytes.")};
}

}  // namespace

Facts::Facts(const Upload& upload, const Message& event, std::string_view route_type)
    : message(event), members(event.members.In(upload.members)), index(members) {
  const auto text = [&](Key key) { return upload.Text(index.Value(key)); };
  type = index.Value(Key::kType).empty() ? route_type : text(Key::kType);
  name = type == "track" ? text(Key::kEvent) : NameOfType(type);
  user = text(Key::kUserId);
  if (user.empty()) user = text(Key::kAnonymousId);
  message_id = text(Key::kMessageId);
  time = ParseTime(text(Key::kTimestamp));
  time_is_final = time && !index.Value(Key::kOriginalTimestamp).empty();
  if (!time) time = ParseTime(text(Key::kOriginalTimestamp));
}

std::optional<Rejection> Judge(const Facts& facts, const config::Limits& limits) {
  if (std::optional<Rejection> rejection = JudgeJson(facts.message, limits)) return rejection;
  if (facts.type == kUnreadable) return AsReported(facts);
  if (facts.name.empty() && facts.type != "track") {
    return Rejection{"unknown_type", "type must be track, page, screen, identify, group or alias."};
  }
  if (facts.name.empty()) return Rejection{"missing_name", "A track call needs a name in event."};
  if (facts.user.empty()) return Rejection{"missing_user", "The event needs a userId or an anonymousId."};
  if (facts.name.size() > event::kFieldBytesMax) return TooLong("The event name");
  if (facts.user.size() > event::kFieldBytesMax) return TooLong("The user's id");
  if (facts.message_id.size() > event::kFieldBytesMax) return TooLong("messageId");
  return std::nullopt;
}

}  // namespace oncelog::tracking
