#pragma once

#include <string>

#include "event/entry.h"

namespace oncelog::strategy {

// The serialized oncelog.v1.Event of `entry`, which is not a dead letter. Thread-safe.
std::string EncodeEvent(const event::Entry& entry);

}  // namespace oncelog::strategy
