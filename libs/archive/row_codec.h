#pragma once

#include <optional>
#include <string>

#include "archive/row.h"
#include "record/reader.h"

namespace oncelog::archive {

// Turns a queue record into a row, and back into a record with the same values. For one thread.
class RowCodec {
 public:
  // Empty unless `record` is a JSON object with a fingerprint and a timestamp.
  std::optional<Row> ToRow(std::string_view record, Cells& cells);
  // Valid until the next call. Empty if `row` is not from ToRow.
  std::optional<std::string_view> ToRecord(const Row& row);

 private:
  record::Reader reader_;
  std::string text_;
  std::string time_;
};

// Keeps what another program has put into the queue.
Row RowOfUnreadable(std::string_view record, WallTime now, Cells& cells);

}  // namespace oncelog::archive
