#pragma once

#include <string>

#include "base/clock.h"
#include "event/selection.h"

namespace oncelog::config {

// The fields are written as in a condition.
struct Join {
  event::Selection table;  // The events that the table is kept from.
  std::string table_key = "userId";
  std::string value = "traits";
  std::string key = "userId";  // Of the events that are joined.
  std::string into;
  Duration wait = 30s;                       // A row counts if it was received no later than this after the event.
  Duration history = std::chrono::days(90);  // How long a row is kept once a newer one has replaced it.

  friend bool operator==(const Join&, const Join&) = default;
};

}  // namespace oncelog::config
