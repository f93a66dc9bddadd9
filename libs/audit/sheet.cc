#include "audit/sheet.h"

#include "event/entry.h"

namespace oncelog::audit {

event::Tally Sheet::At(const Cell& cell) const {
  const auto found = cells.find(cell);
  return found == cells.end() ? event::Tally{} : found->second;
}

std::int64_t Sheet::Total() const {
  std::uint64_t total = 0;
  for (const auto& [cell, tally] : cells) total += cell.source == event::kVerifySource ? 0 : tally.count;
  return static_cast<std::int64_t>(total);
}

Sheet Sheet::TakeThrough(std::int64_t minute) {
  Sheet taken;
  while (!cells.empty() && cells.begin()->first.minute <= minute) taken.cells.insert(cells.extract(cells.begin()));
  return taken;
}

Sheet& Sheet::operator+=(const Sheet& other) {
  for (const auto& [cell, tally] : other.cells) cells[cell] += tally;
  return *this;
}

Sheet& Sheet::operator-=(const Sheet& other) {
  for (const auto& [cell, tally] : other.cells) cells[cell] -= tally;
  return *this;
}

}  // namespace oncelog::audit
