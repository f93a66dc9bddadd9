#pragma once

#include <memory>
#include <string_view>

#include "base/status.h"
#include "tracking/upload.h"

namespace oncelog::tracking {

constexpr std::size_t kEventsPerRequestMax = 250'000;
absl::Status TooManyEvents();

// Turns request bodies into uploads, and keeps its memory from one to the next. For one thread. An upload is valid
// until the next call; the input need not outlive the call. An event's own object counts as one level of `nesting`.
//   InvalidArgument: the body is not JSON of that shape, so that no event can be told from its neighbours.
//   OutOfRange: it holds more than kEventsPerRequestMax events.
class Parser {
 public:
  static Parser& OfThisThread();
  virtual ~Parser() = default;

  // A body that is one event.
  virtual absl::StatusOr<const Upload*> ParseEvent(std::string_view body, int nesting) = 0;
  // A body with the events in its member `batch`.
  virtual absl::StatusOr<const Upload*> ParseBatch(std::string_view body, int nesting) = 0;
  // Events that came apart from each other. One that is not JSON is just a flawed event.
  virtual absl::StatusOr<const Upload*> ParseList(std::span<const std::string_view> events, int nesting) = 0;
};

// What the text between a JSON string's quotes stands for: itself, unless it has escapes.
std::string_view Unescape(std::string_view escaped, std::pmr::memory_resource& arena);

}  // namespace oncelog::tracking
