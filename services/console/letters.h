// Dead letters. A request chooses among them by `reason`, `flow`, `source` and `fingerprint`.
#pragma once

#include <mutex>
#include <optional>
#include <thread>

#include "console/answer.h"
#include "replay/replay.h"

namespace oncelog::console {

// How many are open, by reason, flow and source; and the newest of those chosen.
Answer ListLetters(stream::Log& log, const http::Request& request);

// Runs one replay at a time, on a thread of its own. Thread-safe; no call blocks.
class Replayer {
 public:
  explicit Replayer(stream::Log& log) : log_(log) {}

  Answer Begin(std::shared_ptr<const config::Config> config, const http::Request& request);
  // Of the last replay.
  Json Describe();

 private:
  stream::Log& log_;
  std::mutex mutex_;
  bool running_ = false;
  replay::Progress progress_;
  absl::Status outcome_;
  std::jthread thread_;
};

}  // namespace oncelog::console
