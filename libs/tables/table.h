// The tables that steps look values up in, made from a file's bytes. Errors do not name the file.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/status.h"
#include "config/steps.h"

namespace oncelog::tables {

// Immutable and thread-safe.
class Table {
 public:
  virtual ~Table() = default;

  // A JSON object, in the table or in `buffer`. Empty if the key has none.
  virtual absl::StatusOr<std::string_view> Find(std::string_view key, std::string& buffer) const = 0;

  // False if the file may have been cut short, as a CSV file without a last line end.
  virtual bool looks_whole() const { return true; }
};

using LoadedTable = absl::StatusOr<std::shared_ptr<const Table>>;

LoadedTable ReadCsv(std::string_view bytes, const config::step::Lookup& settings);
LoadedTable ReadParquet(std::string_view bytes, const config::step::Lookup& settings);
// Its keys are IP addresses.
LoadedTable ReadMaxMind(std::string_view bytes);

}  // namespace oncelog::tables
