#include "steps/record.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "steps/values.h"

namespace oncelog::steps {
namespace {

std::optional<std::string_view> TextOf(const Node* node) {
  const std::optional<std::string_view> text = node == nullptr ? std::nullopt : node->Text();
  return text == "" ? std::nullopt : text;
}

}  // namespace

bool Record::Meets(const condition::Condition& condition) {
  scratch_.subject.Reset(*this);
  return condition.Matches(scratch_.subject);
}

bool Record::Any(const condition::Path& path, absl::FunctionRef<bool(condition::Value)> test) {
  Node* const stamp = Stamp(path);
  return stamp != nullptr ? stamp->Any({}, test) : body_.Any(path, test);
}

std::optional<std::string_view> Record::Text(const Field& field) { return TextOf(Find(field)); }

std::optional<std::string_view> Record::Key(const Field& field) {
  Node* const node = Find(field);
  const std::optional<std::string_view> text = TextOf(node);
  if (!text || node->is_string() || node->is_bool() || std::ranges::all_of(*text, absl::ascii_isdigit)) return text;
  const std::optional<std::string> whole = Cast(*node, config::step::Cast::Type::kInteger);
  return whole ? CopyTo(scratch_.arena, *whole) : text;
}

Node* Record::Find(const Field& field) {
  Node* const stamp = Stamp(field.path);
  return stamp != nullptr ? stamp : body_.Find(field.path);
}

Node* Record::Stamp(Route path) {
  const auto* name = path.size() == 1 ? std::get_if<std::string>(&path.front()) : nullptr;
  if (name == nullptr) return nullptr;
  const auto holding = [this](std::string_view text) {
    Node& node = Node::Root(scratch_.arena, "null");
    node.SetString(text);
    return &node;
  };
  const event::Entry& entry = item_.entry;
  if (*name == "source") return holding(entry.source);
  if (*name == "fingerprint") return holding(event::ToHex(entry.fingerprint));
  if (*name == "receivedAt") return holding(FormatTime(entry.received_at));
  if (*name == "timestamp") return holding(FormatTime(entry.timestamp));
  return nullptr;
}

std::string_view Record::Id(std::string_view member) {
  const Node* node = body_.Member(member);
  return node == nullptr || node->is_bool() ? "" : node->Text().value_or("");
}

std::string_view Record::User() {
  if (!body_.HasEditedMember({"userId", "anonymousId"})) return item_.entry.user;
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
  event::Entry entry = item_.entry;
  entry.body = body_.CopyJsonTo(output);
  if (body_.HasEditedMember({"userId", "anonymousId", "messageId", "event"})) {
    entry.user = CopyTo(output, User());
    entry.message_id = CopyTo(output, Id("messageId"));
    if (Id("type") == "track" && !Id("event").empty()) entry.name = CopyTo(output, Id("event"));
  }
  if (entry.body.size() > event::kBodyBytesMax) {
    Fail("too_large", absl::StrCat("After its steps the event has over ", event::kBodyBytesMax, " bytes."));
  } else if (std::max({entry.user.size(), entry.message_id.size(), entry.name.size()}) > event::kFieldBytesMax) {
    Fail("field_too_long", absl::StrCat("After its steps the event's name, user or messageId is longer than ",
                                        event::kFieldBytesMax, " bytes."));
  } else if (entry.body == "{}") {
    Fail("nothing_left", "The steps leave nothing of the event.");
  } else {
    item_.entry = entry;
  }
}

}  // namespace oncelog::steps
