// What access needs to know of one event, and whether it can be delivered.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "config/config.h"
#include "tracking/event_time.h"
#include "tracking/upload.h"

namespace oncelog::tracking {

// The type with which a client reports input that it could not make an event of, and that dead letter's usual reason.
constexpr std::string_view kUnreadable = "unreadable";

// Texts are unescaped, and empty where the event has none.
struct Facts {
  // `route_type` is the type of an event that names none.
  Facts(const Upload& upload, const Message& event, std::string_view route_type);

  const Message& message;
  std::span<const Member> members;
  Index index;
  std::string_view type;
  std::string_view name;
  std::string_view user;
  std::string_view message_id;
  std::optional<ClientTime> time;
  bool time_is_final = false;  // The client's library has told a given time from its own clock's.
};

struct Rejection {
  std::string_view reason;  // A literal.
  std::string detail;
};

// Why the event is a dead letter, if it is one.
std::optional<Rejection> Judge(const Facts& facts, const config::Limits& limits);

}  // namespace oncelog::tracking
