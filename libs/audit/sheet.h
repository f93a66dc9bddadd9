#pragma once

#include <map>
#include <string>

#include "event/fingerprint.h"

namespace oncelog::audit {

// The events of one source and one minute of `receivedAt`.
struct Cell {
  std::int64_t minute = 0;
  std::string source;

  friend auto operator<=>(const Cell&, const Cell&) = default;
};

struct Sheet {
  std::map<Cell, event::Tally> cells;

  event::Tally At(const Cell& cell) const;
  // Of users' events: those of `verify` are checked like the rest, but are in nobody's totals.
  std::int64_t Total() const;
  // Takes out the cells up to and including `minute`.
  Sheet TakeThrough(std::int64_t minute);

  Sheet& operator+=(const Sheet& other);
  Sheet& operator-=(const Sheet& other);
  friend Sheet operator+(Sheet left, const Sheet& right) { return std::move(left += right); }
  friend Sheet operator-(Sheet left, const Sheet& right) { return std::move(left -= right); }
};

}  // namespace oncelog::audit
