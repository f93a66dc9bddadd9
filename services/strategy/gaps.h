#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace oncelog::strategy {

// Numbered as oncelog.v1.FeedGap.Reason.
enum class GapReason : std::uint8_t { kSlow = 1, kExpired = 2, kNodeLost = 3, kUndelivered = 4 };

// What a subscriber has missed and is yet to be told: for each reason, how many events, if that is known.
class Gaps {
 public:
  using Counts = std::map<GapReason, std::optional<std::uint64_t>>;

  // Also counts it in the metrics.
  void Note(GapReason reason, std::optional<std::uint64_t> missed);
  void Include(const Gaps& other);
  const Counts& counts() const { return counts_; }
  bool empty() const { return counts_.empty(); }

 private:
  void Add(GapReason reason, std::optional<std::uint64_t> missed);

  Counts counts_;
};

}  // namespace oncelog::strategy
