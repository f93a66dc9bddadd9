#pragma once

#include <mutex>
#include <vector>

#include "stream/embedded_state.h"

namespace oncelog::stream::embedded {

// One partition's share of a transaction, packed before any lock is taken.
struct Packed {
  std::shared_ptr<PartitionState> target;
  std::vector<std::string> chunks;
  std::vector<KeyedRecord> keyed;
  std::int64_t first_number = 0;
};

// Writes transactions. Those that arrive during one sync share the next. Thread-safe.
class Committer {
 public:
  explicit Committer(State& state) : state_(state) {}

  absl::Status Commit(const std::string& writer, std::uint64_t epoch, const Batch& batch);

 private:
  struct Pending;

  void WriteWaiting();

  State& state_;
  std::mutex mutex_;
  std::vector<Pending*> waiting_;
};

}  // namespace oncelog::stream::embedded
