#include "rollup/upkeep.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "rollup/sightings.h"

namespace oncelog::rollup {

Upkeep::Upkeep(const Plan& plan, state::Table& table, Publish publish, std::size_t step_bytes)
    : plan_(plan),
      table_(table),
      scan_(std::bind_front(&state::Table::Scan, &table)),
      publish_(std::move(publish)),
      step_bytes_(step_bytes) {}

absl::StatusOr<bool> Upkeep::Step(const Times& times, v1::TotalsState& state) {
  spent_ = 0;
  if (plan_.calendar.tumbling() && times.settled) {
    const Seconds spacing = std::clamp<Seconds>(plan_.aggregate.keep / 8s, 1, 60);
    if (expired_at_ && std::abs(*times.settled - *expired_at_) < spacing) return false;
    ASSIGN_OR_RETURN(const bool finished, ExpireWindows(*times.settled));
    expired_at_ = finished ? times.settled : std::nullopt;
  } else if (plan_.calendar.rolling()) {
    const Seconds first_day = plan_.calendar.FirstDay(times.now);
    if (state.has_rolled_to() && state.rolled_to() == first_day) return false;
    state.clear_rolled_to();
    if (std::exchange(job_, first_day) != first_day) next_key_.clear();
    // Members sort before panes, so one place serves both passes.
    const Seconds kept = times.FirstDayKept(plan_.calendar);
    ASSIGN_OR_RETURN(bool finished, ForgetMembers(kept));
    if (finished) {
      ASSIGN_OR_RETURN(finished, RollRows(first_day, kept));
    }
    if (finished) state.set_rolled_to(*std::exchange(job_, std::nullopt));
  }
  return spent_ > 0;
}

bool Upkeep::HasRoomFor(std::string_view key, std::string_view value) {
  constexpr std::size_t kCellBytes = 64;
  if (spent_ >= step_bytes_) {
    next_key_ = key;
    return false;
  }
  spent_ += kCellBytes + key.size() + value.size();
  return true;
}

absl::StatusOr<bool> Upkeep::ExpireWindows(Seconds settled) {
  const Seconds keep = plan_.aggregate.keep / 1s;
  return VisitCells(scan_, KeyOf(Cell::kWindow), {},
                    [&](std::string_view key, std::string_view value) -> absl::StatusOr<bool> {
                      const Seconds window = WindowOfKey(key);
                      Seconds changed_at = 0;
                      const bool lives = value != kExpiring && TakeFixed(value, changed_at) &&
                                         std::max(changed_at, plan_.calendar.EndOf(window)) + keep >= settled;
                      return lives ? true : DeleteWindow(window);
                    });
}

absl::StatusOr<bool> Upkeep::DeleteWindow(Seconds window) {
  if (std::exchange(job_, window) != window) next_key_.clear();
  // Were a later event taken, its row would pass for the whole window's.
  table_.Put(KeyOf(Cell::kExpired, window), std::string(kExpiring));
  table_.Put(KeyOf(Cell::kWindow, window), std::string(kExpiring));
  const std::string first = next_key_;
  for (const Cell cell : {Cell::kMember, Cell::kRow}) {
    ASSIGN_OR_RETURN(const bool finished,
                     VisitCells(scan_, KeyOf(cell, window), first, [this](std::string_view key, std::string_view) {
                       const bool has_room = HasRoomFor(key, {});
                       if (has_room) table_.Put(key, {});
                       return has_room;
                     }));
    if (!finished) return false;
  }
  table_.Put(KeyOf(Cell::kWindow, window), {});
  return true;
}

absl::StatusOr<bool> Upkeep::ForgetMembers(Seconds first_day_kept) {
  v1::Sightings sightings;
  return VisitCells(scan_, KeyOf(Cell::kMember), std::string(next_key_),
                    [&](std::string_view key, std::string_view value) -> absl::StatusOr<bool> {
                      if (!HasRoomFor(key, value)) return false;
                      RETURN_IF_ERROR(block::Parse(value, sightings));
                      if (ForgetBefore(first_day_kept, sightings)) {
                        table_.Put(key, sightings.days().empty() ? "" : block::Serialize(sightings));
                      }
                      return true;
                    });
}

absl::StatusOr<bool> Upkeep::RollRows(Seconds first_day, Seconds first_day_kept) {
  std::optional<std::string> rolled;
  return VisitCells(scan_, KeyOf(Cell::kPane), std::string(next_key_),
                    [&](std::string_view key, std::string_view value) -> absl::StatusOr<bool> {
                      if (rolled == GroupOfPaneKey(key)) return true;
                      if (!HasRoomFor(key, value)) return false;
                      RETURN_IF_ERROR(RollRow(rolled.emplace(GroupOfPaneKey(key)), first_day, first_day_kept));
                      return true;
                    });
}

absl::Status Upkeep::RollRow(std::string_view group, Seconds first_day, Seconds first_day_kept) {
  v1::Figures row = NoFigures(plan_);
  row.set_first_day(first_day);
  bool has_days = false;
  const auto add_pane = [&](std::string_view key, std::string_view value) -> absl::StatusOr<bool> {
    if (DayOfPaneKey(key) < first_day_kept) table_.Put(key, {});
    if (DayOfPaneKey(key) < first_day) return true;
    ASSIGN_OR_RETURN(const v1::Figures pane, ParseFigures(plan_, value));
    MergeFigures(plan_, pane, row);
    has_days = true;
    return true;
  };
  RETURN_IF_ERROR(VisitCells(scan_, absl::StrCat(KeyOf(Cell::kPane), group), {}, add_pane).status());
  if (std::ranges::any_of(plan_.measures, &Measure::has_members)) RETURN_IF_ERROR(CountMembers(group, row));

  const std::string key = KeyOf(Cell::kRow, 0, group);
  ASSIGN_OR_RETURN(const std::string stored, table_.Get(key));
  std::string value = has_days ? block::Serialize(row) : "";
  if (value == stored) return absl::OkStatus();
  spent_ += value.size();
  table_.Put(key, std::move(value));
  Row shown = RenderRow(plan_, key, row);
  if (!has_days) shown.values.clear();
  PublishRow(plan_, shown, publish_);
  return absl::OkStatus();
}

absl::Status Upkeep::CountMembers(std::string_view group, v1::Figures& row) {
  const std::string prefix = KeyOf(Cell::kMember, 0, group);
  v1::Sightings sightings;
  const auto add_member = [&](std::string_view key, std::string_view value) -> absl::StatusOr<bool> {
    RETURN_IF_ERROR(block::Parse(value, sightings));
    const int number = static_cast<unsigned char>(key[prefix.size()]);
    if (const std::uint64_t count = CountSince(sightings, row.first_day()); count > 0) {
      RaiseMember(plan_.measures[number], key.substr(prefix.size() + 1), 0, count, *row.mutable_all(number));
    }
    return true;
  };
  return VisitCells(scan_, prefix, {}, add_member).status();
}

}  // namespace oncelog::rollup
