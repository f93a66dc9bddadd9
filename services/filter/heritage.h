#pragma once

#include <memory>
#include <optional>

#include "stage/checkpoints.h"
#include "stage/stage.h"

namespace oncelog::filter {

// Gives a new partition the fingerprints of its range. Partition n was split off from n without its highest bit,
// which must first have sifted everything that was staged before the split. A new flow starts the same way, with
// nothing to copy.
class Heritage {
 public:
  Heritage(stage::Task& task, const std::string& flow, int partition);

  // Copies part of the parent's changelog into this partition's, waiting up to `wait`. Sets `inherited` in the
  // task's state, and has that committed, once it is whole. Returns whether more can be copied at once.
  absl::StatusOr<bool> Copy(Duration wait);

 private:
  v1::FilterState& state() { return *task_.checkpoint().mutable_filter(); }
  absl::Status OpenOnceParentIsDone();
  absl::Status CopyRecord(std::string_view value);

  stage::Task& task_;
  const int partition_;
  const std::string parent_task_;
  const stream::Partition parent_changelog_;
  const int output_;
  stage::CheckpointReader checkpoints_;
  std::unique_ptr<stream::Reader> reader_;
  stream::Offset end_{};
};

}  // namespace oncelog::filter
