#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace oncelog::catalog {

// It never repeats a value of the event, which a flow's steps may have to remove.
struct Violation {
  std::string path;  // A JSON pointer.
  std::string rule;  // The keyword that failed.
  std::string message;
};

// A compiled JSON Schema. Thread-safe.
class Schema {
 public:
  // InvalidArgument if it is not a schema, or if any part of it could not be checked.
  static absl::StatusOr<std::shared_ptr<const Schema>> Compile(std::string_view json);
  virtual ~Schema() = default;

  // Empty if `json` passes. Otherwise the first fault of each member, up to ten, and the missing members.
  virtual std::vector<Violation> Check(std::string_view json) const = 0;
};

}  // namespace oncelog::catalog
