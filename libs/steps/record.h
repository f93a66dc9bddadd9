#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "condition/condition.h"
#include "steps/chain.h"
#include "steps/node.h"

namespace oncelog::steps {

struct Field {
  // `text` has been checked with the configuration.
  explicit Field(std::string written) : text(std::move(written)), path(*condition::ParsePath(text)) {}

  std::string text;
  condition::Path path;
};

// What the records of one chain share.
struct Scratch {
  Arena& arena;
  condition::Subject subject;
};

// An item on its way through the steps. Its entry changes only in Finish.
class Record final : private condition::Parsed {
 public:
  Record(Item& item, Scratch& scratch)
      : item_(item), scratch_(scratch), body_(Node::Root(scratch.arena, item.entry.body)) {}

  const Item& item() const { return item_; }
  bool kept() const { return item_.fate == Item::Fate::kKept; }
  // Without the stamps, so that no step can reach them.
  Node& body() { return body_; }

  // These see the stamps too.
  bool Meets(const condition::Condition& condition);
  // As Node::Text, but nothing for an empty string.
  std::optional<std::string_view> Text(const Field& field);
  // As Text, but a whole number in plain digits, also if it is written as 7.0 or, as Java does, 1.2345678E7.
  std::optional<std::string_view> Key(const Field& field);
  // `userId`, else `anonymousId`, else empty.
  std::string_view User();

  // These fail the record if a value on the way is not an object.
  void VisitOrMake(const Field& field, Node::Visitor visit);
  void Put(const Field& field, std::string_view json);
  void FailAsBlocked(const Field& field);

  void Drop() { item_.fate = Item::Fate::kDropped; }
  // `detail` repeats no value of the event. The first failure counts.
  void Fail(std::string_view reason, std::string detail);

  // Writes the edits into the entry of a kept item, whose new bytes are then in `output`.
  void Finish(Arena& output);

 private:
  bool Any(const condition::Path& path, absl::FunctionRef<bool(condition::Value)> test) override;
  std::string_view Id(std::string_view member);
  Node* Find(const Field& field);
  // Null if `path` leads to no stamp.
  Node* Stamp(Route path);

  Item& item_;
  Scratch& scratch_;
  Node& body_;
};

}  // namespace oncelog::steps
