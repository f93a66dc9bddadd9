// Rows as the bytes of a Parquet file, and back.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "archive/row.h"
#include "base/status.h"

namespace oncelog::archive {

// Builds one file in memory. After an error it is useless.
class ParquetBuilder {
 public:
  ParquetBuilder();
  ParquetBuilder(const ParquetBuilder&) = delete;
  ParquetBuilder& operator=(const ParquetBuilder&) = delete;
  ~ParquetBuilder();

  absl::Status AddRowGroup(std::span<const Row> rows);
  std::size_t bytes() const;
  // `sources` are the names of the files that this one merges. Needs a row group.
  absl::StatusOr<std::string> Finish(std::span<const std::string> sources = {});

 private:
  struct Output;
  std::unique_ptr<Output> output_;
};

// Adds each row group to `rows`, and calls `after_group`, which may clear them. DataLoss if the file is damaged.
absl::Status ReadParquet(std::string_view file, Cells& cells, std::vector<Row>& rows,
                         const std::function<absl::Status()>& after_group);

// What Finish was given. `get_end` returns that many of the file's last bytes.
absl::StatusOr<std::vector<std::string>> ReadSources(
    const std::function<absl::StatusOr<std::string>(std::size_t bytes)>& get_end);

}  // namespace oncelog::archive
