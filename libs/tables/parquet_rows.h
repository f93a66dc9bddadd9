// A Parquet file's cells as text and JSON. Private to this library.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/status.h"

namespace oncelog::tables {

class ParquetRows {
 public:
  virtual ~ParquetRows() = default;

  virtual std::vector<std::string> column_names() const = 0;
  // Moves to the first row, and then to the next. False at the end.
  virtual absl::StatusOr<bool> Next() = 0;
  // Empty for a null.
  virtual absl::StatusOr<std::string> KeyIn(std::size_t column) const = 0;
  virtual absl::Status AppendJson(std::string& out, std::size_t column) const = 0;
};

struct ParquetModule {
  static constexpr std::string_view kName = "tables";
  // `bytes` must outlive the result.
  absl::StatusOr<std::unique_ptr<ParquetRows>> (*open)(std::string_view bytes);
};

}  // namespace oncelog::tables
