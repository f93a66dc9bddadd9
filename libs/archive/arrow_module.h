// What Arrow does for the archive. Private to this library.
#pragma once

#include <functional>
#include <span>

#include "archive/row.h"
#include "archive/store.h"

namespace oncelog::archive {

// Makes one file in memory.
class ParquetEncoder {
 public:
  virtual ~ParquetEncoder() = default;

  // `bytes` is the size of `rows`. Returns about how many it now holds.
  virtual absl::StatusOr<std::size_t> Write(std::span<const Row> rows, std::size_t bytes) = 0;
  virtual absl::StatusOr<std::string_view> Finish(std::span<const std::string> sources) = 0;
};

struct ArrowModule {
  static constexpr std::string_view kName = "archive";
  absl::StatusOr<std::unique_ptr<ParquetEncoder>> (*new_encoder)();
  // Until `visit` returns false. DataLoss if the file is damaged.
  absl::Status (*read_rows)(std::string_view file, const std::function<bool(const Row&)>& visit);
  absl::StatusOr<std::vector<std::string>> (*read_sources)(std::string_view footer);
  // The first call starts the AWS SDK.
  absl::StatusOr<std::unique_ptr<Store>> (*open_s3)(std::string_view bucket_and_prefix, const config::S3& settings);
};

}  // namespace oncelog::archive
