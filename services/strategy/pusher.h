#pragma once

#include <memory>

#include "base/file_system.h"
#include "config/strategy.h"
#include "strategy/hub.h"

namespace oncelog::strategy {

// Calls one downstream oncelog.v1.EventSink with its events, until it is destroyed.
class Pusher {
 public:
  // Goes on from the cursor in `cursor_file`, if there is one, and keeps it there. The references must outlive it.
  static absl::StatusOr<std::unique_ptr<Pusher>> Start(const config::Push& settings, Hub& hub, FileSystem& files,
                                                       Path cursor_file);
  virtual ~Pusher() = default;

  virtual const config::Push& settings() const = 0;
};

}  // namespace oncelog::strategy
