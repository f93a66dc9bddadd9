#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/clock.h"
#include "base/status.h"

namespace oncelog::front {

// Where the listeners put events to make them safe. Thread-safe.
class Intake {
 public:
  using Done = std::move_only_function<void(absl::Status)>;
  // Returns a request's events as entries (event/entry.h), one after another, each stamped with `received_at`.
  using Encode = std::move_only_function<absl::StatusOr<std::string>(WallTime received_at)>;

  virtual ~Intake() = default;

  // Calls `encode` before it returns; the watermark cannot pass `received_at` meanwhile. Then calls `done`, once, on
  // any thread and perhaps at once. `done` must not block. It gets:
  //   OK: the entries would survive a power cut.
  //   ResourceExhausted: the disk log is at its cap. Nothing was stored.
  //   Unavailable: the disk failed, or the node is stopping. The entries may or may not be stored.
  //   the error of `encode`.
  virtual void Accept(Encode encode, Done done) = 0;
  // What counts against `access.disk_cap`.
  virtual std::uint64_t unshipped_bytes() const { return 0; }
};

}  // namespace oncelog::front
