// The files that hold the embedded log's bulk. RocksDB would write each byte twice. Private to this library.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/recent_cache.h"
#include "stream/embedded_store.h"

namespace oncelog::stream::embedded {

struct Location {
  std::uint64_t file = 0;
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
  std::uint64_t checksum = 0;
};

// The owner stores the locations, and so decides what exists. The const calls are thread-safe; others take turns.
class DataFiles {
 public:
  using BytesInUse = std::map<std::uint64_t, std::uint64_t>;       // By file.
  using Garbage = std::map<std::uint64_t, std::vector<Location>>;  // By file. None listed: the whole file.

  DataFiles(Path folder, BytesInUse in_use) : folder_(std::move(folder)), in_use_(std::move(in_use)) {}

  // For what a crash has left: files that were never listed, or no longer are.
  absl::Status RemoveUnused();
  // Durable when it returns.
  absl::StatusOr<std::vector<Location>> Add(std::span<const Bytes> values);
  // DataLoss if it is damaged or has been freed.
  absl::StatusOr<Bytes> Read(const Location& location) const;

  // Counts a value out. Its disk stays taken until the result of TakeGarbage has been through Free.
  void Release(const Location& location);
  Garbage TakeGarbage();
  absl::Status Free(Garbage garbage) const;
  // The files whose count has changed since the last call.
  BytesInUse TakeChanges() { return std::exchange(changes_, {}); }

 private:
  using Place = std::pair<std::uint64_t, std::uint32_t>;  // File and offset.

  Path PathOf(std::uint64_t id) const;
  absl::Status BeginFile();

  const Path folder_;
  FileSystem& files_ = FileSystem::Real();
  BytesInUse in_use_;
  BytesInUse changes_;
  Garbage released_;
  std::unique_ptr<File> newest_;
  std::uint64_t newest_id_ = 0;
  std::uint64_t newest_bytes_ = 0;

  // Readers that keep up share the very bytes that were written.
  RecentCache<Place, std::string> recent_{24 * kMiB};
};

}  // namespace oncelog::stream::embedded
