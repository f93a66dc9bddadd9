#include "strategy/gaps.h"

#include <array>
#include <utility>

#include "metrics/metrics.h"

namespace oncelog::strategy {

void Gaps::Note(GapReason reason, std::optional<std::uint64_t> missed) {
  constexpr std::array kNames = {"slow", "expired", "node_lost", "undelivered"};
  const metrics::Labels labels = {{"reason", kNames.at(std::to_underlying(reason) - 1)}};
  if (missed) {
    metrics::GetCounter("strategy_missed_events_total", "Events that a subscriber or a push did not get", labels)
        .Increment(static_cast<double>(*missed));
  } else {
    metrics::GetCounter("strategy_unknown_gaps_total", "Gaps of unknown size in a subscriber's feed", labels)
        .Increment();
  }
  Add(reason, missed);
}

void Gaps::Include(const Gaps& other) {
  for (const auto& [reason, missed] : other.counts_) Add(reason, missed);
}

void Gaps::Add(GapReason reason, std::optional<std::uint64_t> missed) {
  std::optional<std::uint64_t>& count = counts_.try_emplace(reason, 0).first->second;
  count = count && missed ? std::optional(*count + *missed) : std::nullopt;
}

}  // namespace oncelog::strategy
