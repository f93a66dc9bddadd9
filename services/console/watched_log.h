#pragma once

#include <functional>
#include <memory>

#include "console/window.h"
#include "stream/log.h"

namespace oncelog::console {

// Told the bytes that a poll has read. False makes that poll fail as Cancelled.
using Watcher = std::function<bool(std::size_t bytes)>;

// `log`, with readers that can be measured and stopped in the middle of a long scan. Each partition of `starts` seems
// to begin there.
std::unique_ptr<stream::Log> Watch(stream::Log& log, Watcher watcher, Starts starts = {});

}  // namespace oncelog::console
