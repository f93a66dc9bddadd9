#pragma once

#include <atomic>
#include <memory>

#include "kv/database.h"
#include "state/table.h"

namespace oncelog::state {

// The changelog's records, applied in order. Only a cache, so no error is a gap: damage is Unavailable, and removes
// the files when the object goes. Get and Scan may run on many threads, beside one that applies.
class LocalCopy {
 public:
  LocalCopy(Path folder, std::uint64_t life) : folder_(std::move(folder)), life_(life) {}
  LocalCopy(const LocalCopy&) = delete;
  LocalCopy& operator=(const LocalCopy&) = delete;
  ~LocalCopy();

  // Starts empty unless the files are of this life and hold from `records_min` to `records_max` records.
  absl::Status Open(std::size_t memory_bytes, std::uint64_t records_min, std::uint64_t records_max);
  // The number of the last record applied.
  std::uint64_t records() const { return records_; }
  absl::Status Apply(const v1::TableRecord& record);
  absl::StatusOr<std::string> Get(std::string_view key);
  absl::Status Scan(std::string_view first, const Table::Visit& visit);
  // Has the files removed, as damage does.
  void Discard() { damaged_ = true; }
  bool damaged() const { return damaged_; }

 private:
  absl::Status OpenFiles(std::size_t memory_bytes);
  void Wipe();
  absl::Status Checked(const absl::Status& status);

  Path folder_;
  std::uint64_t life_;
  std::uint64_t records_ = 0;
  std::atomic<bool> damaged_ = false;
  std::unique_ptr<kv::Database> db_;
};

}  // namespace oncelog::state
