// An event on its way through the spool and the queue.
#pragma once

#include <cstdint>
#include <string_view>

#include "moment.h"

namespace oncelog::sdk {

// The order of upload. Shedding starts at the other end. These numbers are stored.
enum class Rank : std::uint32_t { kDropReport = 0, kHigh = 1, kNormal = 2, kLow = 3 };
constexpr int kRanks = 4;

struct Event {
  Rank rank;
  Moment moment;
  std::string_view name;  // As the server's policy spells it.
  std::string_view json;  // The object without its timestamp.
};

}  // namespace oncelog::sdk
