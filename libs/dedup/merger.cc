#include "dedup/merger.h"

namespace oncelog::dedup {

Merger::Merger(RunSet& runs, const StoreOptions& options, std::uint64_t flush_keys)
    : runs_(runs),
      generation_(options.generation),
      flush_keys_(flush_keys),
      in_background_(options.merge_in_background) {}

Merger::~Merger() {
  if (running_) Cancel().IgnoreError();  // The next Open removes whatever is left.
}

absl::Status Merger::Advance(std::int64_t open_generation) {
  RETURN_IF_ERROR(TakeInFinished());
  while (const auto range = ChooseFrom(running_ ? running_->range.end : 0, open_generation)) {
    if (in_background_ && !running_) {
      Start(*range);
      continue;
    }
    // Small runs that piled up behind a long merge would slow every look-up, and merging them takes a moment.
    const bool small = KeysIn(*range) <= 3 * kMergeWidth * flush_keys_;
    if (running_ && !small) break;
    RETURN_IF_ERROR(MergeNow(*range));
  }
  return absl::OkStatus();
}

absl::Status Merger::Release(std::size_t count) {
  if (!running_) return absl::OkStatus();
  if (running_->range.begin < count) return Cancel();
  running_->range.begin -= count;
  running_->range.end -= count;
  return absl::OkStatus();
}

std::optional<RunRange> Merger::ChooseFrom(std::size_t first, std::int64_t open_generation) const {
  std::vector<RunShape> shapes;
  for (const RunSet::Run& run : runs_.runs().subspan(first)) {
    shapes.push_back({.count = run.entry.files.count, .generation = run.entry.stamp.uptime / generation_});
  }
  return ChooseMerge(shapes, flush_keys_, open_generation).transform([first](RunRange range) {
    return RunRange{.begin = first + range.begin, .end = first + range.end};
  });
}

std::vector<std::shared_ptr<const KeyFile>> Merger::InputsOf(RunRange range) const {
  std::vector<std::shared_ptr<const KeyFile>> inputs;
  for (const RunSet::Run& run : runs_.runs().subspan(range.begin, range.size())) inputs.push_back(run.keys);
  return inputs;
}

std::uint64_t Merger::KeysIn(RunRange range) const {
  std::uint64_t total = 0;
  for (const auto& input : InputsOf(range)) total += input->count();
  return total;
}

void Merger::Start(RunRange range) {
  const std::uint64_t id = runs_.NewRunId();
  std::packaged_task<absl::StatusOr<RunFiles>(std::stop_token)> task(
      [&folder = runs_.folder(), id, inputs = InputsOf(range)](const std::stop_token& stop) {
        return folder.Merge(id, inputs, stop);
      });
  auto result = task.get_future();
  running_ = {.range = range, .id = id, .result = std::move(result), .thread = std::jthread(std::move(task))};
}

absl::Status Merger::TakeInFinished() {
  if (!running_ || running_->result.wait_for(0s) != std::future_status::ready) return absl::OkStatus();
  ASSIGN_OR_RETURN(const RunFiles merged, running_->result.get());
  const RunRange range = running_->range;
  running_.reset();
  return runs_.Replace(range, merged);
}

absl::Status Merger::MergeNow(RunRange range) {
  ASSIGN_OR_RETURN(const RunFiles merged, runs_.folder().Merge(runs_.NewRunId(), InputsOf(range), {}));
  return runs_.Replace(range, merged);
}

absl::Status Merger::Cancel() {
  const std::uint64_t id = running_->id;
  running_.reset();
  return runs_.folder().Remove(id);
}

}  // namespace oncelog::dedup
