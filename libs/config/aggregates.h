// The `aggregates` of a configuration; docs/aggregates.md explains each setting.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/status.h"

namespace oncelog::config {

// A field that stands for `userId`, or else `anonymousId`.
constexpr std::string_view kUserField = "$user";
constexpr int kWholeRank = 100'000;

struct AggregateValue {
  enum class Function : std::uint8_t { kCount, kSum, kMin, kMax, kMean, kPercentile, kTop, kDistinct, kApproxDistinct };

  std::string name;
  std::string text;  // As written, such as `p95(properties.ms)`.
  Function function = Function::kCount;
  std::string field;  // Empty only for `count`.
  int rank = 0;       // Of a percentile, out of kWholeRank.
  int size = 0;       // Of a top list.

  friend bool operator==(const AggregateValue&, const AggregateValue&) = default;
};

struct Aggregate {
  enum class Window : std::uint8_t { kAll, kMinute, kHour, kDay, kLastDays };

  std::string name;
  std::string flow;
  std::string where;
  std::vector<std::string> by;
  Window window = Window::kAll;
  int days = 0;  // For kLastDays.
  std::string time_zone = "UTC";
  std::vector<AggregateValue> values;
  int partitions = 2;
  Duration keep{};  // The default depends on the window.
  Duration refresh = 500ms;

  // As the setting is written.
  std::string WindowText() const;
  // Stands for all that shapes the state: a definition with another version starts afresh.
  std::string Version() const;

  friend bool operator==(const Aggregate&, const Aggregate&) = default;
};

struct Aggregates {
  std::vector<Aggregate> all;

  friend bool operator==(const Aggregates&, const Aggregates&) = default;
};

}  // namespace oncelog::config
