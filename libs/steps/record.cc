#include "steps/record.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "event/record.h"

namespace oncelog::steps {

bool Record::Meets(const condition::Condition& condition) {
  event::Entry entry = item_.entry;
  entry.body = body_.Json();
  scratch_.queue_record.clear();
  event::AppendQueueRecord(scratch_.queue_record, entry);
  scratch_.subject.Reset(scratch_.queue_record);
  return condition.Matches(scratch_.subject);
}

std::optional<std::string_view> Record::Text(const Field& field) {
  const Node* node = body_.Find(field.path);
  if (node == nullptr) return field.path.size() == 1 ? Stamp(std::get<std::string>(field.path.front())) : std::nullopt;
  const std::optional<std::string_view> text = node->Text();
  return text == "" ? std::nullopt : text;
}

std::optional<std::string_view> Record::Stamp(std::string_view name) {
  const event::Entry& entry = item_.entry;
  if (name == "source") return entry.source;
  if (name == "fingerprint") return CopyTo(scratch_.arena, event::ToHex(entry.fingerprint));
  if (name == "receivedAt") return CopyTo(scratch_.arena, FormatTime(entry.received_at));
  if (name == "timestamp") return CopyTo(scratch_.arena, FormatTime(entry.timestamp));
  return std::nullopt;
}

std::string_view Record::Id(std::string_view member) {
  const Node* node = body_.Member(member);
  return node == nullptr || node->is_bool() ? "" : node->Text().value_or("");
}

std::string_view Record::User() {
  if (!body_.edited()) return item_.entry.user;
  const std::string_view known = Id("userId");
  return known.empty() ? Id("anonymousId") : known;
}

void Record::VisitOrMake(const Field& field, Node::Visitor visit) {
  if (!body_.VisitOrMake(field.path, visit)) FailAsBlocked(field);
}

void Record::Put(const Field& field, std::string_view json) {
  VisitOrMake(field, [json](Node& node) { node.Set(json); });
}

void Record::FailAsBlocked(const Field& field) {
  Fail("not_an_object", absl::StrCat(field.text, " cannot be set: a value on the way to it is not an object."));
}

void Record::Fail(std::string_view reason, std::string detail) {
  if (!kept()) return;
  item_.fate = Item::Fate::kFailed;
  item_.reason = reason;
  item_.detail = std::move(detail);
}

void Record::Finish(Arena& output) {
  if (body_.broken()) Fail("invalid_json", "The event is not valid JSON.");
  if (!kept() || !body_.edited()) return;
  const std::string_view body = body_.Json();
  const std::string_view user = User();
  const std::string_view message_id = Id("messageId");
  const std::string_view name = Id("type") == "track" ? Id("event") : item_.entry.name;
  if (body.size() > event::kBodyBytesMax) {
    Fail("too_large", absl::StrCat("After its steps the event has over ", event::kBodyBytesMax, " bytes."));
  } else if (std::max({user.size(), message_id.size(), name.size()}) > event::kFieldBytesMax) {
    Fail("field_too_long", absl::StrCat("After its steps the event's name, user or messageId is longer than ",
                                        event::kFieldBytesMax, " bytes."));
  } else if (body == "{}") {
    Fail("nothing_left", "The steps leave nothing of the event.");
  } else {
    event::Entry& entry = item_.entry;
    entry.body = CopyTo(output, body);
    if (user != entry.user) entry.user = CopyTo(output, user);
    if (message_id != entry.message_id) entry.message_id = CopyTo(output, message_id);
    if (name != entry.name && !name.empty()) entry.name = CopyTo(output, name);
  }
}

}  // namespace oncelog::steps
