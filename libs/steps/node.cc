#include "steps/node.h"

#include <simdjson.h>

#include "absl/strings/ascii.h"
#include "base/json.h"
#include "tracking/parser.h"

namespace oncelog::steps {
namespace {

template <class... Arguments>
Node* NewNode(Arena& arena, Arguments... arguments) {
  return new (arena.allocate(sizeof(Node), alignof(Node))) Node(arena, arguments...);
}

// Calls `take(label, json)` with views into `container`. On-Demand leaves numbers as text, so any size will do.
template <class Take>
void ForEachChild(std::string_view container, const Take& take) {
  namespace json = simdjson::ondemand;
  thread_local json::parser parser;
  thread_local std::string padded;
  padded.assign(container).append(simdjson::SIMDJSON_PADDING, ' ');
  const char* const start = padded.data();
  const auto original = [&](std::string_view copy) { return container.substr(copy.data() - start, copy.size()); };
  const auto written = [&](json::value value) {
    return original(absl::StripTrailingAsciiWhitespace(value.raw_json()));
  };
  json::document document = parser.iterate(start, container.size(), padded.size());
  if (container.starts_with('[')) {
    for (json::value element : document.get_array()) take(std::string_view(), written(element));
    return;
  }
  for (json::field field : document.get_object()) {
    const std::string_view key = field.escaped_key();
    take(original({key.data() - 1, key.size() + 2}), written(field.value()));
  }
}

std::string_view WithoutQuotes(std::string_view quoted) { return quoted.substr(1, quoted.size() - 2); }

std::string_view QuotedIn(Arena& arena, std::string_view text) {
  thread_local std::string quoted;
  quoted.clear();
  AppendJsonString(quoted, text);
  return CopyTo(arena, quoted);
}

}  // namespace

std::string_view CopyTo(Arena& arena, std::string_view text) {
  auto* copy = static_cast<char*>(arena.allocate(text.size(), 1));
  return {copy, text.copy(copy, text.size())};
}

Route UpToLastSubscript(Route route) {
  while (!route.empty() && std::holds_alternative<std::string>(route.back())) route = route.first(route.size() - 1);
  return route;
}

Node& Node::Root(Arena& arena, std::string_view json) { return *NewNode(arena, nullptr, "", "", json); }

std::string_view Node::Json() {
  if (stale_) {
    thread_local std::string written;
    written.clear();
    AppendTo(written);
    json_ = CopyTo(arena_, written);
    stale_ = false;
  }
  return json_;
}

void Node::AppendTo(std::string& out) const {
  if (!stale_) {
    out += json_;
    return;
  }
  out += json_.front();
  const std::size_t inside = out.size();
  for (const Node* child = first_child_; child != nullptr; child = child->next_) {
    if (child->removed_) continue;
    if (out.size() > inside) out += ',';
    if (!child->label_.empty()) out.append(child->label_).push_back(':');
    child->AppendTo(out);
  }
  out += json_.back();
}

std::optional<std::string_view> Node::Text() const {
  if (is_string()) return tracking::Unescape(WithoutQuotes(json_), arena_);
  return is_null() || is_container() ? std::nullopt : std::optional(json_);
}

Node* Node::Children() {
  if (!opened_ && is_container()) Open();
  return first_child_;
}

void Node::Open() {
  opened_ = true;
  Node** end = &first_child_;
  try {
    ForEachChild(json_, [&](std::string_view label, std::string_view json) {
      const std::string_view name = label.empty() ? label : tracking::Unescape(WithoutQuotes(label), arena_);
      *end = NewNode(arena_, this, label, name, json);
      end = &(*end)->next_;
    });
  } catch (const simdjson::simdjson_error&) {
    for (Node* node = this; node != nullptr; node = node->parent_) node->broken_ = true;
  }
}

Node* Node::Member(std::string_view name) {
  Node* last = nullptr;
  for (Node* child = json_.starts_with('{') ? Children() : nullptr; child != nullptr; child = child->next_) {
    if (child->name_ == name && !child->removed_) last = child;
  }
  return last;
}

Node* Node::SoleMember(std::string_view name) {
  Node* const last = Member(name);
  for (Node* child = first_child_; last != nullptr && child != last; child = child->next_) {
    if (child->name_ == name) child->Remove();
  }
  return last;
}

Node* Node::MakeMember(std::string_view name) {
  if (is_null()) Set("{}");
  if (!json_.starts_with('{')) return nullptr;
  if (Node* const member = SoleMember(name)) return member;
  Node** end = &first_child_;
  while (*end != nullptr) end = &(*end)->next_;
  *end = NewNode(arena_, this, QuotedIn(arena_, name), CopyTo(arena_, name), "null");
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

void Node::NoteEdit() {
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
