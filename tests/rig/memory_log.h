#pragma once

#include <functional>
#include <map>

#include "stream/log.h"

namespace oncelog::testing {

// A log in memory that misbehaves on request. It passes the contract tests, but never waits. For one thread.
class MemoryLog final : public stream::Log {
 public:
  enum class Fault : std::uint8_t { kNone, kFails, kWorksButReportsFailure };

  // Asked before each commit, poll and look at a partition's bounds. It may use the log.
  std::function<Fault()> next_fault = [] { return Fault::kNone; };

  // What no real log should do.
  void Erase(const stream::Partition& partition, stream::Offset offset);

  absl::Status Ensure(std::span<const stream::Spec> specs) override;
  absl::Status Remove(const std::string& stream) override;
  absl::StatusOr<int> CountPartitions(const std::string& stream) override;
  absl::StatusOr<stream::Bounds> GetBounds(const stream::Partition& partition) override;
  absl::Status Trim(const stream::Partition& partition, stream::Offset before) override;
  absl::StatusOr<std::unique_ptr<stream::Writer>> OpenWriter(const std::string& id) override;
  absl::StatusOr<std::unique_ptr<stream::Reader>> OpenReader(stream::Patience patience) override;
  absl::StatusOr<std::unique_ptr<stream::Membership>> Join(const std::string& group, const std::string& stream,
                                                           OnAssignment on_assignment) override;

 private:
  class Reader;
  class Writer;
  using Stored = std::shared_ptr<const std::pair<std::string, std::string>>;
  struct Records {
    stream::Keep keep;
    stream::Bounds bounds;
    std::map<stream::Offset, Stored> by_offset;
  };

  absl::StatusOr<Records*> Find(const stream::Partition& partition);
  absl::Status Apply(const stream::Batch& batch);

  std::map<stream::Partition, Records> partitions_;
  std::map<std::string, int> epochs_;
};

}  // namespace oncelog::testing
