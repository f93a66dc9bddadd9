#include "monitor/outlet.h"

#include "base/logging.h"
#include "topology/topology.h"

namespace oncelog::monitor {
namespace {

// Long enough for a copy that was fenced to hear that it has lost the partition.
constexpr Duration kRetryPause = 2s;
constexpr int kTrimsPerWindow = 4;

}  // namespace

Outlet::Outlet(stream::Log& log, const Clock& clock, int partition, std::vector<stream::Spec> streams)
    : log_(log), clock_(clock), partition_(partition), streams_(std::move(streams)) {}

absl::Status Outlet::Commit(const stream::Batch& batch) {
  if (!writer_) {
    RETURN_IF_ERROR(log_.Ensure(streams_));
    ASSIGN_OR_RETURN(writer_, log_.OpenWriter(topology::MonitorTask(partition_)));
  }
  return batch.appends.empty() ? absl::OkStatus() : writer_->Commit(batch);
}

void Outlet::Write(const stream::Batch& batch, std::uint64_t events) {
  if (clock_.Steady() >= retry_at_) {
    const absl::Status earlier = std::exchange(last_outcome_, Commit(batch));
    if (last_outcome_.ok()) return;
    if (last_outcome_ != earlier) logging::Warn("the monitor cannot write", {{"error", last_outcome_.message()}});
    writer_.reset();
    retry_at_ = clock_.Steady() + kRetryPause;
  }
  unwritten_.Increment(static_cast<double>(events));
}

void Outlet::TrimPages(Duration window) {
  const SteadyTime now = clock_.Steady();
  if (!writer_ || (!page_ends_.empty() && now - page_ends_.back().first < window / kTrimsPerWindow)) return;
  const stream::Partition pages{.stream = topology::kCohorts, .index = partition_};
  const absl::StatusOr<stream::Bounds> bounds = log_.GetBounds(pages);
  absl::Status status = bounds.status();
  if (bounds.ok()) page_ends_.emplace_back(now, bounds->end);
  for (; status.ok() && now - page_ends_.front().first > window; page_ends_.pop_front()) {
    status = log_.Trim(pages, page_ends_.front().second);
  }
  if (!status.ok()) logging::Warn("cannot free old pages of the grey report", {{"error", status.message()}});
}

}  // namespace oncelog::monitor
