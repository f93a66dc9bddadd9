#pragma once

#include <memory>

#include "stream/log.h"

namespace oncelog::stream {

// Fetches the newest records of partitions once, for many readers in one process. It never waits for one of them: a
// reader that is further behind, or that meets trouble here, reads the log by itself. Thread-safe.
class SharedTail {
 public:
  static std::unique_ptr<SharedTail> Start(Log& log);
  // Its readers must be gone.
  virtual ~SharedTail() = default;

  // With 0, as at first, every reader is on its own.
  virtual void KeepAtMost(std::size_t bytes) = 0;
  virtual std::unique_ptr<Reader> OpenReader() = 0;
};

}  // namespace oncelog::stream
