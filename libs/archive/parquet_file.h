// Rows as the bytes of a Parquet file, and back.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "archive/row.h"
#include "archive/store.h"

namespace oncelog::archive {

class ParquetEncoder;

// Builds one file in memory. A few rows cost little more than their bytes; many are compressed as they come, while
// they are still in the processor's cache. After an error it is useless.
class ParquetBuilder {
 public:
  ParquetBuilder();
  ParquetBuilder(const ParquetBuilder&) = delete;
  ParquetBuilder& operator=(const ParquetBuilder&) = delete;
  ~ParquetBuilder();

  absl::Status Add(const Row& row);
  std::uint64_t rows() const { return rows_; }
  // About what it holds now.
  std::size_t bytes() const { return sizeof *this + waiting_.size() + encoder_bytes_; }
  // `sources` are the names of the files that this one merges. The builder owns the result.
  absl::StatusOr<std::string_view> Finish(std::span<const std::string> sources = {});

 private:
  absl::Status EncodeWaiting();

  std::uint64_t rows_ = 0;
  std::string waiting_;  // For each row, the sizes of its cells and then their bytes.
  std::unique_ptr<ParquetEncoder> encoder_;
  std::size_t encoder_bytes_ = 0;
};

// Holds one row group at a time. DataLoss if the file is damaged; else the first error of `visit`.
absl::Status ReadParquet(Store& store, const std::string& name, const std::function<absl::Status(const Row&)>& visit);

// What Finish was given. Reads only the footer.
absl::StatusOr<std::vector<std::string>> ReadSources(Store& store, const std::string& name);

}  // namespace oncelog::archive
