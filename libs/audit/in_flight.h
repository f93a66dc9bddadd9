#pragma once

#include <vector>

#include "audit/books.h"

namespace oncelog::audit {

// Adds up the frame headers that lie past each position and were written before the cut. One sheet a position.
absl::StatusOr<std::vector<Sheet>> MeasureInFlight(stream::Log& log, const Books& books,
                                                   std::vector<stream::Position> from);

// What a queue holds from these positions on, whenever it was written.
absl::StatusOr<Sheet> MeasureUnreadRecords(stream::Log& log, const Books& books, std::vector<stream::Position> from);

// Where `task` reads `partition` at the cut: the start if it does not read it yet.
stream::Position ReadingPosition(const Books& books, const std::string& task, const stream::Partition& partition);

}  // namespace oncelog::audit
