// A task's keyed state: a changelog that commits with its output, and a local RocksDB that caches it.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/file_system.h"
#include "stage/stage.h"

namespace oncelog::state {

constexpr std::size_t kValueBytesMax = 4'600 * kKiB;  // With its key.

struct TableOptions {
  stream::Partition changelog;  // Of a stream that is kept until trimmed. Only this table writes there.
  Path folder;
  std::size_t memory_bytes = 64 * kMiB;
  // The changelog is written anew, and trimmed, once it has grown by this much and by twice the table.
  std::size_t sweep_after_bytes = 64 * kMiB;
};

// One for each task, on its thread. It keeps its place in the checkpoint's `table`.
class Table {
 public:
  using Visit = std::function<bool(std::string_view key, std::string_view value)>;

  // Call it in Stage::Start. Brings the local copy up to the checkpoint, from nothing if it is missing or damaged.
  static absl::StatusOr<std::unique_ptr<Table>> Open(stage::Task& task, TableOptions options);
  virtual ~Table() = default;

  // Empty if there is none. Sees this transaction's changes.
  virtual absl::StatusOr<std::string> Get(std::string_view key) = 0;
  // An empty value removes the key. Only a key's last value in a transaction is logged. Keys are not empty.
  virtual void Put(std::string_view key, std::string value) = 0;
  // Visits the keys from `first` on, in order and as last committed, while `visit` returns true. It may Put.
  virtual absl::Status Scan(std::string_view first, const Visit& visit) = 0;
  // Of this transaction's changes, for Stage::Full.
  virtual std::size_t pending_bytes() const = 0;

  // The stage passes both on: this one last, and the next first.
  virtual absl::Status BeforeCommit() = 0;
  virtual absl::Status AfterCommit() = 0;
};

}  // namespace oncelog::state
