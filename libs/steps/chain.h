// A flow's steps, as its tasks run them.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/status.h"
#include "config/config.h"
#include "event/entry.h"

namespace oncelog::steps {

struct Item {
  enum class Fate : std::uint8_t { kKept, kDropped, kFailed };

  // Of a kept item, Run may replace `body`, `name`, `user` and `message_id`. Any other stays as it was.
  event::Entry entry;
  std::string_view joined;  // The JSON value that the flow's join found. Empty: none.
  Fate fate = Fate::kKept;
  std::string_view reason;  // Why it failed: a literal, and a sentence.
  std::string detail;
};

// For one thread.
class Chain {
 public:
  virtual ~Chain() = default;

  // What the items then point to is valid until the next call. After an error, such as a database that is down, the
  // task starts again from its checkpoint.
  virtual absl::Status Run(std::span<Item> items) = 0;
};

// What the chains of one flow share, such as rules and tables. Thread-safe; its chains keep what they need alive.
class Plan {
 public:
  // Without a join, all steps are before it. The part from the join on begins by putting `joined` in its place.
  enum class Part : std::uint8_t { kBeforeJoin, kFromJoin };

  // Fails for a file that cannot be used, but does not wait for a database.
  static absl::StatusOr<std::shared_ptr<Plan>> Load(const config::Flow& flow);
  virtual ~Plan() = default;

  // Null if the part has no steps.
  virtual std::unique_ptr<Chain> MakeChain(Part part) = 0;
};

}  // namespace oncelog::steps
