// The catalog as it lies in the log.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "catalog/change.h"
#include "stream/log.h"

namespace oncelog::catalog {

// Thread-safe. `log` must outlive it.
class Catalog {
 public:
  // The process's one follower of `log`, about a second behind it. Does not wait for the log.
  static std::shared_ptr<Catalog> Follow(stream::Log& log);
  // One that reads only when it is asked to.
  static std::shared_ptr<Catalog> Open(stream::Log& log);
  virtual ~Catalog() = default;

  // These three never wait for the log. Null until it has been read once; the same pointer until something changes.
  virtual std::shared_ptr<const Snapshot> Current() const = 0;
  // Oldest first.
  virtual std::vector<Revision> History(std::string_view name) const = 0;
  virtual std::vector<PolicyRevision> PolicyHistory() const = 0;

  // Waits until it knows every change that was committed before the call.
  virtual absl::StatusOr<std::shared_ptr<const Snapshot>> Latest() = 0;
  // Judges `change` against the very catalog that it is then added to, whoever else is editing. Current shows it on
  // return. Besides the errors of Judge:
  //   Unavailable: the log is away, and the change may or may not have been made. It is safe to repeat.
  virtual absl::StatusOr<Outcome> Apply(Change change) = 0;
};

}  // namespace oncelog::catalog
