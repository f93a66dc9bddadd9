#pragma once

#include <string>

#include "absl/container/flat_hash_map.h"
#include "rollup/row.h"
#include "state/table.h"

namespace oncelog::rollup {

struct Times {
  Seconds now = 0;                 // Says which the last N days are.
  std::optional<Seconds> settled;  // See TotalsState.

  // Days before this one are deleted, and no longer taken.
  Seconds FirstDayKept(const Calendar& calendar) const {
    return calendar.FirstDay(std::min(now, settled.value_or(now)));
  }
};

// The second phase: merges partials into the rows of a table.
class Totals {
 public:
  Totals(const Plan& plan, state::Table& table, Publish publish)
      : plan_(plan), table_(table), publish_(std::move(publish)) {}

  // False if its window has expired, so that it was left out.
  absl::StatusOr<bool> Take(const v1::Partial& partial, const Times& times);
  // An estimate of the memory that Flush frees.
  std::size_t bytes() const { return bytes_; }
  // Stores and publishes the rows that have changed.
  void Flush();

 private:
  absl::StatusOr<bool> Admit(Seconds window, const Times& times);
  // Valid until the next call. One that is new gets `first_day`.
  absl::StatusOr<v1::Figures*> Load(const std::string& key, Seconds first_day);
  // `row` is null if the partial's day is not one of the row's.
  absl::Status TakeMembers(const v1::Partial& partial, v1::Figures* row);

  const Plan& plan_;
  state::Table& table_;
  const Publish publish_;
  absl::flat_hash_map<Seconds, bool> admitted_;
  absl::flat_hash_map<std::string, v1::Figures> changed_;
  std::size_t bytes_ = 0;
};

}  // namespace oncelog::rollup
