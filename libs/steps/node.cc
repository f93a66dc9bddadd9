#include "steps/node.h"

#include <algorithm>
#include <utility>

#include "base/json.h"
#include "tracking/parser.h"

namespace oncelog::steps {
namespace {

std::string_view QuotedIn(Arena& arena, std::string_view text) {
  thread_local std::string quoted;
  quoted.clear();
  AppendJsonString(quoted, text);
  return CopyTo(arena, quoted);
}

}  // namespace

std::string_view CopyTo(Arena& arena, std::string_view text) {
  auto* copy = static_cast<char*>(arena.Take(text.size(), 1));
  return {copy, text.copy(copy, text.size())};
}

Route UpToLastSubscript(Route route) {
  while (!route.empty() && std::holds_alternative<std::string>(route.back())) route = route.first(route.size() - 1);
  return route;
}

Node& Node::Root(Arena& arena, std::string_view json) { return *New(arena, nullptr, "", "", json); }

std::string_view Node::Json() {
  if (stale_) json_ = CopyJsonTo(arena_);
  stale_ = false;
  return json_;
}

std::optional<std::string_view> Node::Text() const {
  if (is_string()) return tracking::Unescape(json_.substr(1, json_.size() - 2), arena_);
  return is_null() || is_container() ? std::nullopt : std::optional(json_);
}

Node* Node::Children() {
  if (!opened_ && is_container()) Open();
  return first_child_;
}

Node* Node::Member(std::string_view name) {
  const std::uint32_t tag = TagOf(name);
  Node* last = nullptr;
  for (Node* child = json_.starts_with('{') ? Children() : nullptr; child != nullptr; child = child->next_) {
    if (child->tag_ == tag && child->name_ == name && !child->removed_) last = child;
  }
  return last;
}

Node* Node::SoleMember(std::string_view name) {
  Node* const last = Member(name);
  for (Node* child = first_child_; last != nullptr && child != last; child = child->next_) {
    if (child->tag_ == last->tag_ && child->name_ == name) child->Remove();
  }
  return last;
}

Node* Node::MakeMember(std::string_view name) {
  if (is_null()) Set("{}");
  if (!json_.starts_with('{')) return nullptr;
  if (Node* const member = SoleMember(name)) return member;
  Node** end = &first_child_;
  while (*end != nullptr) end = &(*end)->next_;
  *end = New(arena_, this, QuotedIn(arena_, name), name, "null");
  (*end)->NoteEdit();
  return *end;
}

Node* Node::Element(std::size_t index) {
  for (Node* child = json_.starts_with('[') ? Children() : nullptr; child != nullptr; child = child->next_) {
    if (!child->removed_ && index-- == 0) return child;
  }
  return nullptr;
}

Node* Node::Find(Route route) {
  Node* node = this;
  for (const condition::Step& step : route) {
    const auto* name = std::get_if<std::string>(&step);
    node = name != nullptr ? node->Member(*name) : node->Element(std::get<std::size_t>(step));
    if (node == nullptr) break;
  }
  return node;
}

bool Node::Any(Route route, absl::FunctionRef<bool(condition::Value)> test) {
  if (route.empty()) return test(AsValue());
  if (!std::holds_alternative<condition::EveryElement>(route.front())) {
    Node* const child = Find(route.first(1));
    return child != nullptr && child->Any(route.subspan(1), test);
  }
  for (Node* child = json_.starts_with('[') ? Children() : nullptr; child != nullptr; child = child->next_) {
    if (!child->removed_ && child->Any(route.subspan(1), test)) return true;
  }
  return false;
}

condition::Value Node::AsValue() {
  using Kind = condition::Value::Kind;
  if (is_container()) return {.kind = Kind::kContainer, .json = Json()};
  if (is_string()) return {.kind = Kind::kString, .text = *Text(), .json = json_};
  if (is_null()) return {.kind = Kind::kNull, .text = json_, .json = json_};
  return {.kind = is_bool() ? Kind::kBool : Kind::kNumber, .text = json_, .json = json_};
}

void Node::Visit(Route route, Visitor visit) {
  if (route.empty()) {
    visit(*this);
  } else if (!std::holds_alternative<condition::EveryElement>(route.front())) {
    const auto* name = std::get_if<std::string>(&route.front());
    Node* const child = name != nullptr ? SoleMember(*name) : Element(std::get<std::size_t>(route.front()));
    if (child != nullptr) child->Visit(route.subspan(1), visit);
  } else if (json_.starts_with('[')) {
    for (Node* child = Children(); child != nullptr; child = child->next_) {
      if (!child->removed_) child->Visit(route.subspan(1), visit);
    }
  }
}

bool Node::VisitOrMake(Route route, Visitor visit) {
  const Route existing = UpToLastSubscript(route);
  bool made = true;
  Visit(existing, [&](Node& start) {
    Node* node = &start;
    for (const condition::Step& step : route.subspan(existing.size())) {
      if (node != nullptr) node = node->MakeMember(std::get<std::string>(step));
    }
    made &= node != nullptr;
    if (node != nullptr) visit(*node);
  });
  return made;
}

void Node::Set(std::string_view json) {
  json_ = CopyTo(arena_, json);
  first_child_ = nullptr;
  opened_ = stale_ = false;
  NoteEdit();
}

void Node::SetString(std::string_view text) { Set(QuotedIn(arena_, text)); }

void Node::Remove() {
  removed_ = true;
  NoteEdit();
}

bool Node::HasEditedMember(std::initializer_list<std::string_view> names) const {
  for (const Node* child = first_child_; child != nullptr; child = child->next_) {
    if (child->edited_ && std::ranges::contains(names, child->name_)) return true;
  }
  return false;
}

void Node::NoteEdit() {
  edited_ = true;
  for (Node* node = parent_; node != nullptr; node = node->parent_) {
    node->stale_ = node->opened_;  // One that is not opened has been replaced as a whole.
    node->edited_ = true;
  }
}

void Node::Spare() {
  spared_ = Spared::kWhole;
  for (Node* node = parent_; node != nullptr && node->spared_ == Spared::kNot; node = node->parent_) {
    node->spared_ = Spared::kOnTheWay;
  }
}

void Node::RemoveUnspared() {
  const bool whole = std::exchange(spared_, Spared::kNot) == Spared::kWhole;
  for (Node* child = whole ? first_child_ : Children(); child != nullptr; child = child->next_) {
    if (whole) child->spared_ = Spared::kWhole;  // Only so that the marks inside it are cleared.
    if (child->spared_ == Spared::kNot) {
      child->Remove();
    } else {
      child->RemoveUnspared();
    }
  }
}

}  // namespace oncelog::steps
