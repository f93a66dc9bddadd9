// The dead letters that have not been replayed.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "event/entry.h"
#include "stream/log.h"

namespace oncelog::replay {

// The views last for one visit.
struct Letter {
  stream::Offset offset{};  // In `dead`.
  event::Fingerprint fingerprint;
  WallTime received_at;
  event::RejectedBy stage = event::RejectedBy::kNobody;
  std::uint16_t attempt = 0;
  bool cut = false;
  std::string_view flow;  // Empty for one that access rejected.
  std::string_view source;
  std::string_view reason;
  std::string_view event;  // JSON.
  std::string_view json;   // The whole letter, as `tail --dead` prints it.
};

// What is left empty lets every letter pass.
struct LetterFilter {
  std::string flow;
  std::string source;
  std::string reason;
  std::vector<std::string> fingerprints;  // In hex.
  WallTime from = WallTime::min();        // Of `receivedAt`.
  WallTime to = WallTime::max();
};

// Oldest first. Stops at the first error of `visit`.
absl::Status VisitOpenLetters(stream::Log& log, const LetterFilter& filter,
                              const std::function<absl::Status(const Letter&)>& visit);

// What stands for `letter` in the `resolved` stream.
std::string ResolutionOf(const Letter& letter);

}  // namespace oncelog::replay
