// RocksDB and data files as the embedded log uses them: atomic synced writes.
// Private to this library. Thread-safe.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/file_system.h"

namespace oncelog::stream::embedded {

// Chunks with different lifetimes lie apart, so that whole files fall free.
enum class Table : std::uint8_t { kMeta, kTimedChunks, kTrimmedChunks };

using Bytes = std::shared_ptr<const std::string>;

inline Bytes Share(std::string bytes) { return std::make_shared<const std::string>(std::move(bytes)); }

struct Change {
  enum class Kind : std::uint8_t { kPut, kDelete, kDeleteUpTo };
  Kind kind = Kind::kPut;
  Table table = Table::kMeta;
  std::string key;
  std::string value;  // For kDeleteUpTo, the key at which deleting stops.
};

class Store {
 public:
  using VisitRow = std::function<absl::Status(std::string_view key, std::string_view value)>;

  static absl::StatusOr<std::unique_ptr<Store>> Open(const Path& folder, bool read_only);
  virtual ~Store() = default;

  // After one failure all later writes fail: the disk may hold what memory does not. A chunk is put only once,
  // and its bytes may be taken out of `changes`.
  virtual absl::Status Write(std::vector<Change>& changes) = 0;
  virtual absl::StatusOr<Bytes> Get(Table table, std::string_view key) = 0;
  // Visits the keys of kMeta in order.
  virtual absl::Status ScanMeta(const VisitRow& visit) = 0;
  // Gives back the disk of the chunks that `changes` have deleted.
  virtual absl::Status Reclaim(std::span<const Change> changes) = 0;
};

}  // namespace oncelog::stream::embedded
