// How flows hold events to the catalog.
#pragma once

#include <memory>
#include <string>

#include "event/entry.h"
#include "runtime/service.h"

namespace oncelog::catalog {

// For one thread. It follows the catalog by itself, a moment behind.
class Checker {
 public:
  virtual ~Checker() = default;

  // Waits until it knows every change that was committed before the call.
  virtual absl::Status CatchUp() = 0;
  // Takes in the changes that this process has heard of, without waiting. All threads share a lock here.
  virtual void Refresh() = 0;
  // Whether Check could change such an event. If not, the flow need not unpack it.
  virtual bool Checks(std::string_view source, std::string_view name) = 0;
  // Leaves `entry` as it is, annotates it, or makes it a dead letter of the flow. A new body is in `buffer`.
  virtual void Check(event::Entry& entry, std::string& buffer) = 0;
};

// What the checkers of one process share. Thread-safe; it must outlive them.
class Checkers {
 public:
  // Does not wait for the log.
  static std::unique_ptr<Checkers> Start(const runtime::Context& context);
  virtual ~Checkers() = default;

  virtual void Reload(const config::Config& config) = 0;
  virtual std::unique_ptr<Checker> Make() = 0;
};

}  // namespace oncelog::catalog
