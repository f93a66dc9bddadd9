// Where an event goes first. One write() makes it safe from a crash, at a fraction of the cost of a transaction.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "event.h"
#include "files.h"

namespace oncelog::sdk {

// Each client appends to a file of its own, and holds its lock. So an unlocked file was left by a process that
// ended, or that failed to queue it. Thread-safe.
class Spool {
 public:
  static constexpr std::string_view kExtension = ".spool1";

  explicit Spool(fs::path folder) : folder_(std::move(folder)) {}

  // Throws if the event was not stored.
  void Append(const Event& event);
  std::size_t OpenBytes() const;
  // Waits until the current file is smaller than `limit`. False if nobody has sealed it within a second.
  bool WaitForRoom(std::size_t limit);
  // Hands over the current file, if there is one. The next event starts another.
  std::optional<LockedFile> Seal();

  // The events of a file, up to the first that a crash, a full disk or a power cut has torn. They point into `bytes`.
  static std::vector<Event> Parse(std::string_view bytes);

 private:
  const fs::path folder_;
  mutable std::mutex mutex_;
  std::condition_variable sealed_;
  std::optional<LockedFile> file_;
  std::size_t bytes_ = 0;
  std::string record_;
};

}  // namespace oncelog::sdk
