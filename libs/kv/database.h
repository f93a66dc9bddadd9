// RocksDB, as the embedded log and the local copies of state use it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/file_system.h"

namespace oncelog::kv {

struct TableOptions {
  enum class Use : std::uint8_t { kSmallRows, kLargeValues, kLookups };
  std::string name = "default";  // The first table must have this name.
  Use use = Use::kSmallRows;
  std::size_t write_buffer_bytes = 0;
};

struct Options {
  std::string label;                 // Begins each error.
  std::vector<TableOptions> tables;  // Elsewhere a table is its place in this list.
  std::size_t cache_bytes = 0;
  bool durable = false;  // Each write is synced. Without it, a crash may lose the last writes, or whole files.
  bool read_only = false;
};

// Changes that are written together or not at all.
class Batch {
 public:
  virtual ~Batch() = default;

  virtual absl::Status Put(int table, std::string_view key, std::string_view value) = 0;
  virtual absl::Status Delete(int table, std::string_view key) = 0;
  virtual absl::Status DeleteRange(int table, std::string_view from, std::string_view before) = 0;
  virtual absl::Status Write() = 0;
};

// Thread-safe. Damage is DataLoss, and other trouble Unavailable.
class Database {
 public:
  struct Range {
    std::string_view from;
    std::string_view before;  // Empty for the table's end.
  };
  // False ends the scan.
  using Visit = std::function<bool(std::string_view key, std::string_view value)>;

  virtual ~Database() = default;

  virtual std::unique_ptr<Batch> NewBatch() = 0;
  // NotFound if there is no such key.
  virtual absl::StatusOr<std::string> Get(int table, std::string_view key) = 0;
  virtual absl::Status Scan(int table, Range range, const Visit& visit) = 0;
  // Writes all tables out, which frees the write-ahead log.
  virtual absl::Status Flush() = 0;
  // Gives back the disk of what was deleted in `range`.
  virtual absl::Status Compact(int table, Range range) = 0;
};

absl::StatusOr<std::unique_ptr<Database>> Open(const Path& folder, const Options& options);
// Removes what it can of a database that is not open.
void Destroy(const Path& folder);

struct RocksModule {
  static constexpr std::string_view kName = "kv";
  decltype(&Open) open;
  decltype(&Destroy) destroy;
};

}  // namespace oncelog::kv
