// The paths of the tracking API.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace oncelog::front {

struct Route {
  enum class Kind : std::uint8_t {
    kUnknown,
    kEvent,
    kBatch,
    kPixel,
    kTelemetry,
    kSegmentSettings,
    kRudderSettings,
    kPolicy,
    kScript
  };

  Kind kind = Kind::kUnknown;
  std::string_view type;     // Of kEvent and kPixel; a literal.
  bool from_device = false;  // Only libraries on browsers and phones use this path.
  bool blind = false;        // Its clients never see the answer.
  std::string write_key;     // Of kSegmentSettings.

  std::string_view method() const {
    return kind == Kind::kEvent || kind == Kind::kBatch || kind == Kind::kTelemetry ? "POST" : "GET";
  }
};

// Trailing and doubled slashes do not count.
Route FindRoute(std::string_view path);

}  // namespace oncelog::front
