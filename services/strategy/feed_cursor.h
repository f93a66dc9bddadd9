// A subscriber's place in the logs of all access nodes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/status.h"
#include "wal/record.h"

namespace oncelog::strategy {

// A hash of an access node's name.
enum class NodeKey : std::uint64_t {};

// A subscriber's identity in its group. It decides which users are its share.
enum class MemberId : std::uint32_t {};
// Those who share the users. Null: nobody shares.
using Members = std::shared_ptr<const std::vector<MemberId>>;

// Rendezvous hashing: a member that comes or goes moves no user between the others.
MemberId OwnerOf(std::string_view user, const std::vector<MemberId>& members);

struct Mark {
  wal::Position position;
  Members members;  // As they were there.
};

struct FeedCursor {
  static constexpr std::size_t kGoneMax = 32;

  WallTime since;  // When the subscription began.
  MemberId member{};
  std::map<NodeKey, Mark> marks;
  std::map<NodeKey, WallTime> gone;  // When the nodes that were forgotten last went.

  void SetMark(NodeKey node, Mark mark);
  void Forget(NodeKey node, WallTime gone_at);
  // Where a node without a mark starts.
  WallTime StartOf(NodeKey node) const;

  // InvalidArgument unless `text` is a result of ToText.
  static absl::StatusOr<FeedCursor> Parse(std::string_view text);
  std::string ToText() const;
};

}  // namespace oncelog::strategy
