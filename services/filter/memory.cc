#include "filter/memory.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/logging.h"
#include "stream/scan.h"

namespace oncelog::filter {
namespace {

constexpr int kGenerationsPerWindow = 8;
constexpr std::size_t kRecordFingerprints = 32'768;

}  // namespace

absl::Status ParseChangelogRecord(std::string_view value, v1::ChangelogRecord& record) {
  absl::Status status = block::Parse(value, record);
  if (!absl::IsDataLoss(status)) return status;
  record.Clear();
  return absl::OkStatus();
}

absl::Status Memory::Restore(stage::Task& task) {
  task_ = &task;
  changelog_output_ = task.AddRecordOutput(options_.changelog);
  options_.store.identity = task.checkpoint().life();
  options_.store.generation = options_.window / kGenerationsPerWindow;
  auto opened = dedup::Store::Open(files_, options_.store);
  RETURN_IF_ERROR(Checked(opened.status()));
  store_ = *std::move(opened);
  RETURN_IF_ERROR(Replay());
  counted_until_ = task.clock().Steady();
  return absl::OkStatus();
}

absl::Status Memory::Replay() {
  const stream::Partition& changelog = options_.changelog;
  ASSIGN_OR_RETURN(const stream::Bounds bounds, task_->log().GetBounds(changelog));
  RETURN_IF_ERROR(Checked(store_->Expire(state().changelog_start())));
  if (stream::Offset{store_->flushed_through().value_or(0)} > bounds.end) {
    return Checked(absl::DataLossError("the local store is ahead of its changelog"));
  }
  stream::Offset from{std::max(store_->flushed_through().value_or(0), state().changelog_start())};
  const bool from_first_record = from == stream::Offset{0};
  bool whole = from >= bounds.oldest && from <= bounds.end;
  if (!whole) from = bounds.oldest;

  std::optional<std::uint64_t> count;
  if (whole || task_->skipping_gap()) {
    stream::Follower follower(task_->log(), {{.partition = changelog, .next = from}});
    absl::Status status;
    do {
      status = follower.CatchUp([&](const stream::Message& message) { return ReplayRecord(message, count); });
    } while (absl::IsDataLoss(status) && task_->skipping_gap() && task_->KeepAlive().ok());
    RETURN_IF_ERROR(status);
  }
  if (count || from_first_record) whole = whole && count.value_or(0) >= state().changelog_count();
  state().set_changelog_count(std::max(state().changelog_count(), count.value_or(0)));
  if (whole) return absl::OkStatus();
  if (!task_->skipping_gap()) {
    return absl::DataLossError(absl::StrCat(changelog.stream, "/", changelog.index,
                                            " lacks fingerprints that are still in the window, so repeats could pass"));
  }
  // The gap is accepted once: the next restore must find a changelog that starts and ends where the state says.
  if (from == bounds.oldest) state().set_changelog_start(std::to_underlying(from));
  state().set_changelog_count(count.value_or(0));
  return absl::OkStatus();
}

absl::Status Memory::ReplayRecord(const stream::Message& message, std::optional<std::uint64_t>& count) {
  RETURN_IF_ERROR(task_->KeepAlive());
  v1::ChangelogRecord record;
  RETURN_IF_ERROR(ParseChangelogRecord(message.record.value, record));
  if (record.fingerprints().empty()) return absl::OkStatus();
  if (count && *count != record.count_before() && !task_->skipping_gap()) {
    return absl::DataLossError(absl::StrCat(options_.changelog.stream, " lacks records, so repeats could pass"));
  }
  const Duration uptime(record.uptime());
  if (store_->WantsFlush(uptime)) RETURN_IF_ERROR(Checked(store_->Flush(std::to_underlying(message.offset))));
  std::vector<event::Fingerprint> keys(record.fingerprints().size() / sizeof(event::Fingerprint));
  std::memcpy(keys.data(), record.fingerprints().data(), keys.size() * sizeof(event::Fingerprint));
  store_->Remember(keys);
  store_->Date({.newest_received = FromMicros(record.newest_received()), .uptime = uptime});
  count = record.count_before() + keys.size();
  state().set_uptime(std::max(state().uptime(), record.uptime()));
  return Checked(store_->Maintain(uptime));
}

absl::Status Memory::Admit(std::span<const event::Fingerprint> keys, WallTime newest_received,
                           std::vector<bool>& fresh) {
  RETURN_IF_ERROR(Checked(store_->Admit(keys, fresh)));
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (fresh[i]) added_.push_back(keys[i]);
  }
  newest_added_ = std::max(newest_added_, newest_received);
  return absl::OkStatus();
}

absl::StatusOr<bool> Memory::Contains(event::Fingerprint key) {
  absl::StatusOr<bool> seen = store_->Contains(key);
  RETURN_IF_ERROR(Checked(seen.status()));
  return seen;
}

WallTime Memory::TooLateBefore() const {
  if (!state().has_too_late_before()) return WallTime::min();
  // Whatever the stamps said, what is forgotten came in over a window ago: a current event is never too late.
  return std::min(FromMicros(state().too_late_before()), task_->clock().Now() - Margin());
}

void Memory::BeforeCommit() {
  const SteadyTime now = task_->clock().Steady();
  const Duration uptime = Duration(state().uptime()) + (now - std::exchange(counted_until_, now));
  state().set_uptime(uptime.count());
  LogAdded(uptime);
  PlanExpiry(uptime);
}

void Memory::LogAdded(Duration uptime) {
  if (added_.empty()) return;
  store_->Date({.newest_received = newest_added_, .uptime = uptime});
  for (std::span left(added_); !left.empty();) {
    const auto keys = left.first(std::min(left.size(), kRecordFingerprints));
    v1::ChangelogRecord record;
    record.set_newest_received(ToMicros(newest_added_));
    record.set_uptime(uptime.count());
    record.set_count_before(state().changelog_count());
    record.set_fingerprints(keys.data(), keys.size_bytes());
    task_->Append(changelog_output_, {.value = block::Serialize(record)});
    state().set_changelog_count(state().changelog_count() + keys.size());
    left = left.subspan(keys.size());
  }
  added_.clear();
  newest_added_ = WallTime::min();
}

// Two witnesses must agree. The watermark says that no repeat within the window is still on its way. Running time,
// which no wall clock can move, says that the window has really passed.
void Memory::PlanExpiry(Duration uptime) {
  const WallTime now = task_->clock().Now();
  store_->ClampStamps(now);
  const std::optional<dedup::Store::Oldest> oldest = store_->oldest();
  const Duration age = options_.window + Margin();
  if (!oldest || !task_->checkpoint().has_watermark() || uptime - oldest->stamp.uptime < age ||
      FromMicros(task_->checkpoint().watermark()) - oldest->stamp.newest_received < age) {
    return;
  }
  state().set_changelog_start(oldest->changelog_end);
  const WallTime earlier = state().has_too_late_before() ? FromMicros(state().too_late_before()) : WallTime::min();
  state().set_too_late_before(
      ToMicros(std::max(std::min(earlier, now), oldest->stamp.newest_received + options_.window)));
  expiring_ = true;
}

absl::Status Memory::AfterCommit() {
  if (std::exchange(expiring_, false)) {
    RETURN_IF_ERROR(Checked(store_->Expire(state().changelog_start())));
    const absl::Status trimmed = task_->log().Trim(options_.changelog, stream::Offset{state().changelog_start()});
    if (!trimmed.ok()) logging::Warn("cannot trim a changelog", {{"error", trimmed.message()}});
  }
  RETURN_IF_ERROR(FlushIfDue());
  return Checked(store_->Maintain(Duration(state().uptime())));
}

// The changelog's end counts only once a later commit has shown that no new owner had been writing to it.
absl::Status Memory::FlushIfDue() {
  if (const auto end = std::exchange(flush_through_, std::nullopt))
    return Checked(store_->Flush(std::to_underlying(*end)));
  if (!store_->WantsFlush(Duration(state().uptime()))) return absl::OkStatus();
  ASSIGN_OR_RETURN(const stream::Bounds bounds, task_->log().GetBounds(options_.changelog));
  flush_through_ = bounds.end;
  task_->CommitAgain();
  return absl::OkStatus();
}

// The store is only a cache, so trouble with it is never a gap: the next life builds it again.
absl::Status Memory::Checked(absl::Status status) {
  if (status.ok()) return status;
  if (absl::IsDataLoss(status)) {
    store_.reset();
    RETURN_IF_ERROR(dedup::Store::Wipe(files_, options_.store.folder));
  }
  return absl::UnavailableError(absl::StrCat("dedup store: ", status.message()));
}

}  // namespace oncelog::filter
