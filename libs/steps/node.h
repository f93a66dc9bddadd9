#pragma once

#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "condition/subject.h"

namespace oncelog::steps {

// Final, so that allocating is inlined.
class Arena final : public std::pmr::monotonic_buffer_resource {
 public:
  using monotonic_buffer_resource::monotonic_buffer_resource;
  void* Take(std::size_t bytes, std::size_t alignment) { return do_allocate(bytes, alignment); }
};

using Route = std::span<const condition::Step>;

std::string_view CopyTo(Arena& arena, std::string_view text);

// A JSON value that can be edited. It stays text until a route leads into it, and whatever is not edited keeps its
// bytes. Nodes, and the views that they return, live as long as their arena. For one thread.
class Node {
 public:
  using Visitor = absl::FunctionRef<void(Node&)>;

  // `json` must outlive the node.
  static Node& Root(Arena& arena, std::string_view json);

  bool is_null() const { return json_ == "null"; }
  bool is_string() const { return json_.starts_with('"'); }
  bool is_bool() const { return json_ == "true" || json_ == "false"; }
  bool is_container() const { return json_.starts_with('{') || json_.starts_with('['); }
  // Whether it, or anything in it, was made, set or removed.
  bool edited() const { return edited_; }
  bool HasEditedMember(std::initializer_list<std::string_view> names) const;
  // Whether a part that was looked into is not JSON.
  bool broken() const { return broken_; }

  std::string_view Json();
  std::string_view CopyJsonTo(Arena& arena) const;
  // A string's characters, or a number or boolean as written.
  std::optional<std::string_view> Text() const;

  // Null if missing. Of two members with one name, the last counts.
  Node* Member(std::string_view name);
  // `route` has no `[*]`.
  Node* Find(Route route);
  // As condition::Subject::Any.
  bool Any(Route route, absl::FunctionRef<bool(condition::Value)> test);
  // Visits each value at `route`, to edit it. Members on the way that a later one of their name hides are removed.
  void Visit(Route route, Visitor visit);
  // The same, but missing members are made as null first. False if a value on the way is neither null nor an object.
  // `route` must outlive the node.
  bool VisitOrMake(Route route, Visitor visit);

  void Set(std::string_view json);
  void SetString(std::string_view text);
  void Remove();

  // RemoveUnspared leaves only the nodes that were spared since its last call, and the way to them.
  void Spare();
  void RemoveUnspared();

 private:
  enum class Spared : std::uint8_t { kNot, kOnTheWay, kWhole };

  class Opener;

  Node(Arena& arena, Node* parent, std::string_view label, std::string_view name, std::string_view json)
      : arena_(arena), parent_(parent), label_(label), name_(name), json_(json), tag_(TagOf(name)) {}
  static Node* New(Arena& arena, Node* parent, std::string_view label, std::string_view name, std::string_view json) {
    return new (arena.Take(sizeof(Node), alignof(Node))) Node(arena, parent, label, name, json);
  }

  // Tells most names apart without comparing them.
  static std::uint32_t TagOf(std::string_view name) {
    if (name.empty()) return 0;
    return (name.size() << 16U) | (static_cast<std::uint8_t>(name.front()) << 8U) |
           static_cast<std::uint8_t>(name.back());
  }

  condition::Value AsValue();
  Node* Children();
  void Open();
  Node* Element(std::size_t index);
  Node* SoleMember(std::string_view name);
  Node* MakeMember(std::string_view name);
  void NoteEdit();
  std::size_t JsonBytes() const;
  // Returns the end of what it wrote.
  char* Write(char* out) const;

  Arena& arena_;
  Node* parent_;
  Node* first_child_ = nullptr;
  Node* next_ = nullptr;
  std::string_view label_;  // A member's name as written, with its quotes.
  std::string_view name_;
  std::string_view json_;
  std::uint32_t tag_;
  bool opened_ = false;
  bool stale_ = false;  // A child has changed since `json_` was written.
  bool removed_ = false;
  bool edited_ = false;
  bool broken_ = false;
  Spared spared_ = Spared::kNot;
};

// The part of `route` up to its last subscript.
Route UpToLastSubscript(Route route);

}  // namespace oncelog::steps
