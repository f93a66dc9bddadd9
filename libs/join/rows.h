// What a join means, apart from where its table is kept. docs/flows.md states the rule.
#pragma once

#include <string>
#include <string_view>

#include "condition/condition.h"
#include "config/join.h"
#include "event/entry.h"

namespace oncelog::join {

// The source of the entries that carry rows to a join. They are in no audit.
constexpr std::string_view kRowSource = "_row";

// Reads a join's fields from events. For one thread; what it returns is valid until its next call.
class Fields {
 public:
  struct Row {
    std::string_view key;    // Empty: the event adds no row.
    std::string_view value;  // JSON.
  };

  explicit Fields(const config::Join& join);

  Row RowOf(const event::Entry& table_event);
  // Empty: the event matches no row.
  std::string_view KeyOf(const event::Entry& entry);

 private:
  std::string_view KeyAt(const condition::Path& path, const event::Entry& entry);

  condition::Path table_key_;
  condition::Path value_;
  condition::Path key_;
  condition::Subject subject_;
  std::string record_;
  std::string found_key_;
};

// `rows` are all that one key has had, as stored: empty at first. The order of the calls makes no difference.
void AddRow(std::string& rows, const event::Entry& table_event, std::string_view value, const config::Join& join);

// The JSON value that `entry` joins, inside `rows`; empty if there is none. OutOfRange if that row is no longer kept.
absl::StatusOr<std::string_view> ValueFor(std::string_view rows, const event::Entry& entry, const config::Join& join);

}  // namespace oncelog::join
