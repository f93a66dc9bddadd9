// A run is an immutable set of keys in two files: the sorted keys, and their Bloom filter.
#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include "base/bytes.h"
#include "dedup/bloom_filter.h"
#include "dedup/key_file.h"

namespace oncelog::dedup {

// Covers the buffers of one merge.
constexpr std::uint64_t kMergeBufferBytes = 2 * kMiB;

// All that it takes to find a run's files and check them.
struct RunFiles {
  std::uint64_t id = 0;
  std::uint64_t count = 0;
  std::uint64_t fences_checksum = 0;
  std::uint64_t filter_checksum = 0;
};

// Writes, reads and removes the runs in one folder. Thread-safe. What it writes is synced, apart from the names.
class RunFolder {
 public:
  RunFolder(FileSystem& files, Path folder) : files_(files), folder_(std::move(folder)) {}

  absl::StatusOr<RunFiles> Write(std::uint64_t id, std::span<const Key> sorted) const;
  // Streams `inputs` into one run. Cancelled soon after a stop is requested.
  absl::StatusOr<RunFiles> Merge(std::uint64_t id, std::span<const std::shared_ptr<const KeyFile>> inputs,
                                 const std::stop_token& stop) const;

  absl::StatusOr<KeyFile> OpenKeys(const RunFiles& run) const;
  absl::StatusOr<BloomFilter> LoadFilter(const RunFiles& run, std::uint64_t blocks) const;

  // Also for a run that was left half written.
  absl::Status Remove(std::uint64_t id) const;
  absl::Status RemoveAllBut(std::span<const std::uint64_t> ids) const;

 private:
  class Writer;
  Path PathOf(std::uint64_t id, std::string_view extension) const;
  absl::StatusOr<Writer> StartRun(std::uint64_t id, std::uint64_t count) const;

  FileSystem& files_;
  Path folder_;
};

}  // namespace oncelog::dedup
