#pragma once

#include <optional>
#include <string>

#include "archive/row.h"
#include "record/reader.h"

namespace oncelog::archive {

// Turns a queue record into a row, and back into a record with the same values. What it returns is valid until its
// next call. For one thread.
class RowCodec {
 public:
  // Empty unless `record` is a JSON object with a fingerprint and a timestamp.
  std::optional<Row> ToRow(std::string_view record);
  // Keeps what another program has put into the queue.
  Row UnreadableToRow(std::string_view record, WallTime now);
  // Empty if `row` is not from ToRow.
  std::optional<std::string_view> ToRecord(const Row& row);

 private:
  struct Cell {
    std::string_view bytes;
    bool exact = false;  // The member can be made again from it.
  };

  struct Time {
    std::string text;
    std::optional<std::int64_t> micros;
    bool exact = false;
  };

  Cell CellOf(const record::Member& member, std::size_t column);
  const Time& ReadTime(std::string_view text, std::size_t column);

  record::Reader reader_;
  std::array<Time, kColumns.size()> times_;  // The last of each column.
  std::size_t previous_time_ = kTimestamp;
  std::string text_;
};

}  // namespace oncelog::archive
