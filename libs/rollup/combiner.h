#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "condition/condition.h"
#include "rollup/figures.h"

namespace oncelog::rollup {

// The first phase: adds up the events of one transaction by window and group, in memory.
class Combiner {
 public:
  struct Counts {
    std::uint64_t filtered = 0;     // Events that fail `where`.
    std::uint64_t unreadable = 0;   // Records without a time, which oncelog did not write.
    std::uint64_t not_numbers = 0;  // Values left out of a function that needs a number.
  };

  explicit Combiner(const Plan& plan);

  void Add(std::string_view user, std::string_view queue_record);
  // An estimate of the memory in use.
  std::size_t bytes() const { return bytes_; }
  // Hands over all that was added, and starts anew. A group with many members takes several partials.
  void Drain(const std::function<void(v1::Partial)>& take);
  Counts TakeCounts() { return std::exchange(counts_, {}); }

 private:
  struct Pending {
    v1::Partial partial;
    absl::flat_hash_map<std::string, std::uint64_t> members;
  };

  // Null if it is missing. The text of a container is its JSON. Valid until the next call.
  condition::Value Read(const condition::Path& field);
  std::optional<Seconds> WindowAt(const condition::Path& time_field);
  std::optional<Seconds> WindowOfEvent();
  void AppendGroup(std::string& key);
  void AddMeasure(int number, Pending& pending);

  const Plan& plan_;
  condition::Condition where_;
  std::vector<condition::Path> by_;
  std::vector<condition::Path> measured_;

  condition::Subject subject_;
  std::string_view user_;
  std::string scratch_;
  absl::flat_hash_map<std::string, Seconds> window_by_minute_;
  absl::flat_hash_map<std::string, Pending> pending_;
  std::size_t bytes_ = 0;
  Counts counts_;
};

}  // namespace oncelog::rollup
