#include "join/rows.h"

#include <algorithm>
#include <span>
#include <vector>

#include "absl/strings/ascii.h"
#include "condition/respell.h"
#include "event/record.h"

namespace oncelog::join {
namespace {

constexpr std::size_t kRowsMax = 4'096;
constexpr std::size_t kRowsBytesMax = 2 * kMiB;

// The stored form: this, then each row's head and value, oldest first.
struct Forgotten {
  std::int64_t from = INT64_MAX;  // Rows with a `timestamp` from here to `until` may be gone.
  std::int64_t until = INT64_MIN;
};

struct Head {
  std::int64_t timestamp;
  event::Fingerprint fingerprint;
  std::int64_t received_at;
  std::uint64_t value_bytes;
};

struct Stored {
  Head head;
  std::string_view value;

  auto order() const { return std::pair(head.timestamp, head.fingerprint); }
};

bool TakeRow(std::string_view& bytes, Stored& row) {
  return TakeFixed(bytes, row.head) && TakeBytes(bytes, row.head.value_bytes, row.value);
}

void Insert(std::vector<Stored>& rows, const Stored& row) {
  // A client's retry may have another `timestamp`, if it sent none. The first copy counts.
  const auto copy =
      std::ranges::find(rows, row.head.fingerprint, [](const Stored& one) { return one.head.fingerprint; });
  if (copy != rows.end()) {
    if (copy->head.received_at <= row.head.received_at) return;
    rows.erase(copy);
  }
  rows.insert(std::ranges::upper_bound(rows, row.order(), {}, &Stored::order), row);
}

}  // namespace

Fields::Fields(const config::Join& join)
    : table_key_(*condition::ParsePath(join.table_key)),
      value_(*condition::ParsePath(join.value)),
      key_(*condition::ParsePath(join.key)) {}

std::string_view Fields::KeyAt(const condition::Path& path, const event::Entry& entry) {
  record_.clear();
  event::AppendQueueRecord(record_, entry);
  subject_.Reset(record_);
  found_key_ = subject_.Text(path).value_or("");
  if (!std::ranges::all_of(found_key_, absl::ascii_isdigit) && !subject_.Json(path).starts_with('"')) {
    found_key_ = condition::JsonIntegerOf(found_key_).value_or(found_key_);
  }
  return found_key_.size() <= event::kFieldBytesMax ? found_key_ : std::string_view();
}

std::string_view Fields::KeyOf(const event::Entry& entry) { return KeyAt(key_, entry); }

Fields::Row Fields::RowOf(const event::Entry& table_event) {
  const std::string_view key = KeyAt(table_key_, table_event);
  const std::string_view value = subject_.Json(value_);
  return value.empty() ? Row{} : Row{.key = key, .value = value};
}

void AddRow(std::string& rows, const event::Entry& table_event, std::string_view value, const config::Join& join) {
  std::string_view bytes = rows;
  Forgotten forgotten;
  std::vector<Stored> all;
  if (TakeFixed(bytes, forgotten)) {
    for (Stored row{}; TakeRow(bytes, row);) all.push_back(row);
  }
  Insert(all, {.head = {.timestamp = ToMicros(table_event.timestamp),
                        .fingerprint = table_event.fingerprint,
                        .received_at = ToMicros(table_event.received_at),
                        .value_bytes = value.size()},
               .value = value});

  std::span kept(all);
  std::size_t size = rows.size() + value.size();
  const std::int64_t long_ago = ToMicros(table_event.received_at - join.history);
  const auto replaced_long_ago = [&] { return std::max(kept[1].head.received_at, kept[1].head.timestamp) < long_ago; };
  while (kept.size() > 1 && (kept.size() > kRowsMax || size > kRowsBytesMax || replaced_long_ago())) {
    forgotten = {.from = std::min(forgotten.from, kept[0].head.timestamp),
                 .until = std::max(forgotten.until, kept[0].head.timestamp)};
    size -= std::min(size, sizeof(Head) + kept[0].value.size());
    kept = kept.subspan(1);
  }
  std::string updated;
  AppendFixed(updated, forgotten);
  for (const Stored& row : kept) {
    AppendFixed(updated, row.head);
    updated += row.value;
  }
  rows = std::move(updated);
}

absl::StatusOr<std::string_view> ValueFor(std::string_view rows, const event::Entry& entry, const config::Join& join) {
  Forgotten forgotten;
  if (!TakeFixed(rows, forgotten)) return std::string_view();
  const std::int64_t time = ToMicros(entry.timestamp);
  Stored latest{.head = {.timestamp = INT64_MIN}};
  for (Stored row{}; TakeRow(rows, row) && row.head.timestamp <= time;) {
    if (row.head.received_at <= ToMicros(entry.received_at + join.wait)) latest = row;
  }
  if (time >= forgotten.from && latest.head.timestamp < forgotten.until) {
    return absl::OutOfRangeError("The join no longer keeps the row of this event's time.");
  }
  return latest.value;
}

}  // namespace oncelog::join
