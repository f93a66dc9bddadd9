// What each file format provides.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "csv/lines.h"

namespace oncelog::importer {

// What becomes one event or one dead letter: a line, or a CSV row.
struct Record {
  csv::Line line;
  std::string_view content;  // What identifies it, together with the records before it.
};

// Why a record is no event.
struct Fault {
  std::string detail;                      // A sentence.
  std::optional<std::size_t> at;           // Where in the text reading stopped.
  std::string_view reason = "unreadable";  // A literal.
};

// Reads one file.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Null if `lines` has no more for now. Valid until the next call. By default, the next line that is not blank.
  //   InvalidArgument: nothing in this file can be read.
  virtual absl::StatusOr<const Record*> Next(csv::Lines& lines);
  // Appends the members of the last record's event, each with a comma after it. After a fault `out` is of no use.
  virtual std::optional<Fault> Write(std::string& out) = 0;

 protected:
  Record record_;
};

struct Format {
  std::function<std::unique_ptr<Decoder>()> make_decoder;
  std::string advice;  // For a file that it cannot read.
};

}  // namespace oncelog::importer
