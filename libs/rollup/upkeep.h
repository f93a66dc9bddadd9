#pragma once

#include <string>

#include "rollup/cells.h"
#include "rollup/totals.h"

namespace oncelog::rollup {

// What time does to the totals: it deletes expired windows, and moves the last N days on. Starting a job again from
// its beginning is harmless, so its place is kept only in memory.
class Upkeep {
 public:
  Upkeep(const Plan& plan, state::Table& table, Publish publish, std::size_t step_bytes);

  // Changes about `step_bytes`. Call it right after a commit, when a scan sees everything. Returns whether the next
  // commit should come soon.
  absl::StatusOr<bool> Step(const Times& times, v1::TotalsState& state);

 private:
  // Each returns whether it has finished.
  absl::StatusOr<bool> ExpireWindows(Seconds settled);
  absl::StatusOr<bool> DeleteWindow(Seconds window);
  absl::StatusOr<bool> RollRows(Seconds first_day, Seconds first_day_kept);
  absl::StatusOr<bool> ForgetMembers(Seconds first_day_kept);

  absl::Status RollRow(std::string_view group, Seconds first_day, Seconds first_day_kept);
  absl::Status CountMembers(std::string_view group, v1::Figures& row);
  // Notes `key` as the place to go on if the step has done its share.
  bool HasRoomFor(std::string_view key, std::string_view value);

  const Plan& plan_;
  state::Table& table_;
  const Scan scan_;
  const Publish publish_;
  const std::size_t step_bytes_;

  std::size_t spent_ = 0;
  std::string next_key_;
  std::optional<Seconds> job_;  // The window that is being deleted, or the day that the rows are being rolled to.
  std::optional<Seconds> expired_at_;
};

}  // namespace oncelog::rollup
