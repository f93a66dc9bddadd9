#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "stream/log.h"

namespace oncelog::topology {

// Which stream fanout puts an event into. A lane numbers those streams: the system pool, the pools, the own streams.
// Routes are only ever added, in order, so their count says how up to date a copy is.
class Routes {
 public:
  static constexpr int kSystemLane = 0;

  explicit Routes(int pools) : pools_(pools) {}

  // The record of kRoutes that gives `name` the own stream `number`.
  static std::string KeyOf(int number);
  static std::string ValueOf(std::string_view name);
  // Takes in a record of kRoutes. One that is known already changes nothing.
  absl::Status Apply(stream::Record record);
  // Takes in all that are committed.
  absl::Status Load(stream::Log& log);

  int LaneOf(std::string_view source, std::string_view name, bool rejected) const;
  int LaneOfPool(std::string_view name) const;
  int LaneOfRoute(int number) const { return 1 + pools_ + number; }
  std::string StreamOf(int lane) const;

  bool Has(std::string_view name) const { return numbers_.contains(name); }
  const std::vector<std::string>& names() const { return names_; }
  int count() const { return static_cast<int>(names_.size()); }
  int lanes() const { return LaneOfRoute(count()); }

 private:
  int pools_;
  std::vector<std::string> names_;
  absl::flat_hash_map<std::string, int> numbers_;
};

}  // namespace oncelog::topology
