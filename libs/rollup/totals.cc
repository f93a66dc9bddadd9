#include "rollup/totals.h"

#include "absl/strings/str_cat.h"
#include "rollup/sightings.h"

namespace oncelog::rollup {

absl::StatusOr<bool> Totals::Take(const v1::Partial& partial, const Times& times) {
  ASSIGN_OR_RETURN(const bool admitted, Admit(partial.window(), times));
  if (!admitted) return false;
  bytes_ += partial.figures().ByteSizeLong();
  const bool rolling = plan_.calendar.rolling();
  const Seconds first_day = rolling ? plan_.calendar.FirstDay(times.now) : 0;
  const std::string key = KeyOf(Cell::kRow, rolling ? 0 : partial.window(), partial.group());
  if (rolling) {
    ASSIGN_OR_RETURN(v1::Figures* const pane, Load(PaneKey(partial.group(), partial.window()), 0));
    MergeFigures(plan_, partial.figures(), *pane);
  }
  v1::Figures* row = nullptr;
  if (!rolling || partial.window() >= first_day) {
    ASSIGN_OR_RETURN(row, Load(key, first_day));
    // The row begins later only if the clock has gone back; it is about to be added up anew.
    if (rolling && partial.window() < row->first_day()) row = nullptr;
  }
  if (row != nullptr) MergeFigures(plan_, partial.figures(), *row);
  RETURN_IF_ERROR(TakeMembers(partial, row));
  return true;
}

absl::StatusOr<bool> Totals::Admit(Seconds window, const Times& times) {
  if (plan_.calendar.rolling()) return window >= times.FirstDayKept(plan_.calendar);
  if (!plan_.calendar.tumbling()) return true;
  if (const auto known = admitted_.find(window); known != admitted_.end()) return known->second;
  ASSIGN_OR_RETURN(const std::string expired, table_.Get(KeyOf(Cell::kExpired, window)));
  const Seconds changed_at = std::max(times.now, times.settled.value_or(times.now));
  if (expired.empty()) table_.Put(KeyOf(Cell::kWindow, window), std::string(BytesOf(changed_at)));
  return admitted_[window] = expired.empty();
}

absl::StatusOr<v1::Figures*> Totals::Load(const std::string& key, Seconds first_day) {
  constexpr std::size_t kRowBytes = 256;
  if (const auto known = changed_.find(key); known != changed_.end()) return &known->second;
  ASSIGN_OR_RETURN(const std::string stored, table_.Get(key));
  ASSIGN_OR_RETURN(v1::Figures figures, ParseFigures(plan_, stored));
  if (stored.empty()) figures.set_first_day(first_day);
  bytes_ += kRowBytes + (4 * (key.size() + stored.size())) + (sizeof(v1::Figure) * plan_.measures.size());
  return &(changed_[key] = std::move(figures));
}

absl::Status Totals::TakeMembers(const v1::Partial& partial, v1::Figures* row) {
  if (partial.members().empty()) return absl::OkStatus();
  const bool rolling = plan_.calendar.rolling();
  const std::string prefix = KeyOf(Cell::kMember, rolling ? 0 : partial.window(), partial.group());
  const Seconds day = rolling ? partial.window() : 0;
  const Seconds first_day = row != nullptr ? row->first_day() : 0;
  v1::Sightings sightings;
  for (int i = 0; i < partial.members_size(); ++i) {
    const std::string_view member = partial.members(i);
    const int number = static_cast<unsigned char>(member.front());
    const Measure& measure = plan_.measures[number];
    const std::string key = absl::StrCat(prefix, member);
    ASSIGN_OR_RETURN(const std::string stored, table_.Get(key));
    sightings.Clear();
    if (!stored.empty()) RETURN_IF_ERROR(block::Parse(stored, sightings));
    const std::uint64_t before = CountSince(sightings, first_day);
    if (!AddSightings(measure, day, partial.member_counts(i), sightings)) continue;
    table_.Put(key, block::Serialize(sightings));
    if (const std::uint64_t count = CountSince(sightings, first_day); row != nullptr && count > before) {
      RaiseMember(measure, member.substr(1), before, count, *row->mutable_all(number));
    }
  }
  return absl::OkStatus();
}

void Totals::Flush() {
  for (const auto& [key, figures] : changed_) {
    table_.Put(key, block::Serialize(figures));
    if (IsCell(key, Cell::kRow)) PublishRow(plan_, RenderRow(plan_, key, figures), publish_);
  }
  changed_.clear();
  admitted_.clear();
  bytes_ = 0;
}

}  // namespace oncelog::rollup
