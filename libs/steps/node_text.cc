// From JSON text to nodes, and back.
#include <simdjson.h>

#include <algorithm>
#include <vector>

#include "steps/node.h"
#include "tracking/parser.h"

namespace oncelog::steps {

namespace json = simdjson::ondemand;

// On-Demand leaves numbers as text, so any size will do. It reads a padded copy; the nodes point into the original.
class Node::Opener {
 public:
  Opener(std::string_view text, const char* copy) : text_(text), copy_(copy), has_escapes_(text.contains('\\')) {}

  void OpenArray(Node& node, json::array array) const {
    Node** end = &node.first_child_;
    for (json::value element : array) {
      *end = New(node.arena_, &node, "", "", Written(element));
      end = &(*end)->next_;
    }
  }

  // Returns its last member, or null. Most routes lead two levels down, so the same pass can open the objects inside.
  template <bool kWithObjectsInside>
  Node* OpenObject(Node& node, json::object object) const {
    Node* last = nullptr;
    for (json::field field : object) {
      const std::string_view key = Original(field.escaped_key());
      Node* const member = New(node.arena_, &node, {key.data() - 1, key.size() + 2},
                               has_escapes_ ? tracking::Unescape(key, node.arena_) : key, "null");
      (last == nullptr ? node.first_child_ : last->next_) = member;
      last = member;
      json::value value = field.value();
      if (kWithObjectsInside && value.raw_json_token().starts_with('{')) {
        OpenInner(*member, value);
      } else {
        member->json_ = Written(value);
      }
    }
    return last;
  }

 private:
  void OpenInner(Node& node, json::value value) const {
    const std::size_t start = value.raw_json_token().data() - copy_;
    node.opened_ = true;
    const Node* last = OpenObject<false>(node, value.get_object());
    const std::size_t read = last == nullptr ? start : last->json_.end() - text_.begin();
    node.json_ = text_.substr(start, text_.find('}', read) + 1 - start);
  }

  std::string_view Original(std::string_view copied) const {
    return {text_.data() + (copied.data() - copy_), copied.size()};
  }

  std::string_view Written(json::value value) const {
    std::string_view written = value.raw_json();
    while (static_cast<unsigned char>(written.back()) <= ' ' && written.size() > 1) written.remove_suffix(1);
    return Original(written);
  }

  std::string_view text_;
  const char* copy_;
  bool has_escapes_;
};

void Node::Open() {
  thread_local json::parser parser;
  thread_local std::vector<char> padded;
  padded.resize(std::max(padded.size(), json_.size() + simdjson::SIMDJSON_PADDING));
  json_.copy(padded.data(), json_.size());
  opened_ = true;
  try {
    json::document document = parser.iterate(padded.data(), json_.size(), padded.size());
    const Opener opener(json_, padded.data());
    if (json_.starts_with('[')) {
      opener.OpenArray(*this, document.get_array());
    } else {
      opener.OpenObject<true>(*this, document.get_object());
    }
  } catch (const simdjson::simdjson_error&) {
    first_child_ = nullptr;
    for (Node* node = this; node != nullptr; node = node->parent_) node->broken_ = true;
  }
}

std::size_t Node::JsonBytes() const {
  if (!stale_) return json_.size();
  std::size_t bytes = 1;
  for (const Node* child = first_child_; child != nullptr; child = child->next_) {
    if (!child->removed_) bytes += child->label_.size() + (child->label_.empty() ? 1 : 2) + child->JsonBytes();
  }
  return std::max<std::size_t>(bytes, 2);
}

char* Node::Write(char* out) const {
  if (!stale_) return std::copy_n(json_.data(), json_.size(), out);
  *out++ = json_.front();
  const char* const inside = out;
  for (const Node* child = first_child_; child != nullptr; child = child->next_) {
    if (child->removed_) continue;
    if (out != inside) *out++ = ',';
    if (!child->label_.empty()) {
      out = std::copy_n(child->label_.data(), child->label_.size(), out);
      *out++ = ':';
    }
    out = child->Write(out);
  }
  *out++ = json_.back();
  return out;
}

std::string_view Node::CopyJsonTo(Arena& arena) const {
  auto* const start = static_cast<char*>(arena.Take(JsonBytes(), 1));
  return {start, Write(start)};
}

}  // namespace oncelog::steps
