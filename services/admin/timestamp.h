#pragma once

#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "base/clock.h"

namespace oncelog::admin {

inline google::protobuf::Timestamp ToTimestamp(WallTime time) {
  using google::protobuf::util::TimeUtil;
  return TimeUtil::MicrosecondsToTimestamp(
      std::clamp<std::int64_t>(ToMicros(time), 0, TimeUtil::kTimestampMaxSeconds * 1'000'000));
}

}  // namespace oncelog::admin
