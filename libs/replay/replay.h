// Sends dead letters, or archived events, through a flow again.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "config/config.h"
#include "replay/dead_letters.h"

namespace oncelog::replay {

struct Progress {
  std::uint64_t replayed = 0;                    // Committed so far.
  std::map<std::string, std::uint64_t> refused;  // By why, as a phrase.
};

struct Options {
  bool dry_run = false;
  double events_per_second = 0;  // 0: as fast as it goes.
  // Called a few times a second. False ends the replay as Cancelled; what is committed stays.
  std::function<bool(const Progress&)> report = [](const Progress&) { return true; };
};

// Each letter is marked as resolved in the transaction that sends it. One that is refused stays open. Both functions
// block; Aborted means that another replay has taken over.
absl::StatusOr<Progress> ReplayLetters(stream::Log& log, const config::Config& config, const LetterFilter& filter,
                                       const Options& options);

// The events whose `timestamp` is at least `from` and before `to`.
absl::StatusOr<Progress> ReplayArchive(stream::Log& log, const config::Config& config, const std::string& flow,
                                       WallTime from, WallTime to, const Options& options);

}  // namespace oncelog::replay
