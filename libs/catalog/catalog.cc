#include "catalog/catalog.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "base/logging.h"
#include "base/sleep.h"
#include "catalog/records.h"
#include "metrics/metrics.h"
#include "stream/scan.h"
#include "topology/topology.h"

namespace oncelog::catalog {
namespace {

constexpr Duration kLookEvery = 1s;
constexpr int kEditAttemptsMax = 12;

// Every editor opens the same writer id before it reads the catalog. That fences the editor before it, so a change
// commits only if nothing has been added since it was judged.
const std::string kEditorId = "catalog";

stream::Partition CatalogPartition() { return {.stream = topology::kCatalog}; }

class LoggedCatalog final : public Catalog {
 public:
  explicit LoggedCatalog(stream::Log& log) : log_(log) {}

  void StartFollowing() {
    follower_ = std::jthread([this](const std::stop_token& stop) { KeepFollowing(stop); });
  }

  std::shared_ptr<const Snapshot> Current() const override { return current_; }

  std::vector<Revision> History(std::string_view name) const override {
    const std::scoped_lock lock(history_mutex_);
    const auto found = history_.find(name);
    return found == history_.end() ? std::vector<Revision>() : found->second;
  }

  std::vector<PolicyRevision> PolicyHistory() const override {
    const std::scoped_lock lock(history_mutex_);
    return policy_history_;
  }

  // Callers that wait together share the next read.
  absl::StatusOr<std::shared_ptr<const Snapshot>> Latest() override {
    const std::uint64_t begun_before = reads_begun_;
    const std::scoped_lock lock(reading_);
    if (reads_begun_ == begun_before) {
      ++reads_begun_;
      last_read_ = While("cannot read the catalog", ReadOn());
    }
    RETURN_IF_ERROR(last_read_);
    return Current();
  }

  absl::StatusOr<Outcome> Apply(Change change) override {
    const std::scoped_lock lock(editing_);
    // A change that would write nothing need not disturb other editors.
    ASSIGN_OR_RETURN(const auto snapshot, Latest());
    ASSIGN_OR_RETURN(Outcome outcome, Judge(*snapshot, change));
    if (change.dry_run || outcome.refused || outcome.differences.empty()) return outcome;
    RETURN_IF_ERROR(EnsureStream());
    for (int attempt = 1;; ++attempt) {
      ASSIGN_OR_RETURN(const bool done, Write(change, outcome));
      if (done) break;
      if (attempt == kEditAttemptsMax) return absl::UnavailableError("others keep editing the catalog; try again");
      std::this_thread::sleep_for(static_cast<int>(RandomId() % 100) * attempt * attempt * 1ms);
    }
    RETURN_IF_ERROR(Latest().status());
    return outcome;
  }

 private:
  void KeepFollowing(const std::stop_token& stop) {
    metrics::Gauge& current = metrics::GetGauge("catalog_current", "1 if the last look at the catalog succeeded.");
    absl::Status before;
    do {
      const absl::Status status = Latest().status();
      if (!status.ok() && before.ok()) logging::Warn("the catalog stays as last read", {{"error", status.message()}});
      current.Set(status.ok() ? 1 : 0);
      before = status;
    } while (Sleep(kLookEvery, stop));
  }

  // While nothing changes this asks for one offset, and holds no reader.
  absl::Status ReadOn() {
    const absl::StatusOr<stream::Bounds> bounds = log_.GetBounds(CatalogPartition());
    if (!bounds.ok() && !absl::IsNotFound(bounds.status())) return bounds.status();
    std::vector<Stored> news;
    if (bounds.ok() && bounds->end > std::max(next_, bounds->oldest)) {
      RETURN_IF_ERROR(stream::Scan(log_, {CatalogPartition(), next_}, [&](const stream::Message& message) {
        if (message.offset >= bounds->end) return absl::OkStatus();
        const absl::StatusOr<Stored> stored = Decode(message.record.value);
        if (stored.ok()) news.push_back(*stored);
        return stored.status();
      }));
      next_ = bounds->end;
    }
    if (!news.empty() || Current() == nullptr) Publish(std::move(news));
    return absl::OkStatus();
  }

  void Publish(std::vector<Stored> news) {
    auto snapshot = Current() ? std::make_shared<Snapshot>(*Current()) : std::make_shared<Snapshot>();
    const std::scoped_lock lock(history_mutex_);
    for (Stored& stored : news) {
      Fold(stored, *snapshot);
      if (auto* revision = std::get_if<Revision>(&stored)) {
        std::vector<Revision>& history = history_[revision->definition.name];
        history.push_back(std::move(*revision));
      } else {
        policy_history_.push_back(std::get<PolicyRevision>(std::move(stored)));
      }
    }
    current_ = std::move(snapshot);
  }

  absl::Status EnsureStream() {
    const std::vector<stream::Spec> specs = topology::SharedStreams({});
    return log_.Ensure({&*std::ranges::find(specs, topology::kCatalog, &stream::Spec::name), 1});
  }

  // Judges the change once more, now that no other editor can commit unnoticed. False if one came between.
  absl::StatusOr<bool> Write(Change& change, Outcome& outcome) {
    const auto writer = log_.OpenWriter(kEditorId);
    if (!writer.ok()) return Unfenced(writer.status());
    ASSIGN_OR_RETURN(const auto snapshot, Latest());
    ASSIGN_OR_RETURN(outcome, Judge(*snapshot, change));
    if (outcome.refused || outcome.differences.empty()) return true;
    const std::vector<std::string> values = ValuesOf(*snapshot, change, outcome);
    stream::Batch batch{.appends = {{.partition = CatalogPartition()}}};
    for (const std::string& value : values) batch.appends.front().records.push_back({.value = value});
    return Unfenced((*writer)->Commit(batch));
  }

  static absl::StatusOr<bool> Unfenced(const absl::Status& status) {
    if (status.ok() || absl::IsAborted(status)) return status.ok();
    return status;
  }

  std::vector<std::string> ValuesOf(const Snapshot& snapshot, const Change& change, const Outcome& outcome) const {
    std::map<std::string_view, const Definition*> puts;
    for (const Definition& definition : change.puts) puts[definition.name] = &definition;
    std::vector<std::string> values;
    Stamp stamp{.time = Clock::System().Now(), .author = change.author};
    const std::scoped_lock lock(history_mutex_);
    for (const Difference& difference : outcome.differences) {
      stamp.forced = !difference.breaks.empty();
      if (difference.name.empty()) {
        stamp.revision = snapshot.policy.stamp.revision + 1;
        values.push_back(Encode(PolicyRevision{*change.policy, stamp}));
        continue;
      }
      const auto history = history_.find(difference.name);
      stamp.revision = history == history_.end() ? 1 : history->second.back().stamp.revision + 1;
      const bool removed = difference.kind == Difference::Kind::kRemoved;
      values.push_back(Encode(
          Revision{removed ? snapshot.Find(difference.name)->definition : *puts.at(difference.name), stamp, removed}));
    }
    return values;
  }

  stream::Log& log_;
  std::atomic<std::shared_ptr<const Snapshot>> current_;

  std::mutex editing_;

  std::mutex reading_;
  std::atomic<std::uint64_t> reads_begun_ = 0;
  absl::Status last_read_;
  stream::Offset next_ = stream::Offset::kOldest;

  mutable std::mutex history_mutex_;
  std::map<std::string, std::vector<Revision>, std::less<>> history_;
  std::vector<PolicyRevision> policy_history_;

  std::jthread follower_;
};

}  // namespace

std::shared_ptr<Catalog> Catalog::Follow(stream::Log& log) {
  static std::mutex mutex;
  static std::map<const stream::Log*, std::weak_ptr<Catalog>> followers;
  const std::scoped_lock lock(mutex);
  if (std::shared_ptr<Catalog> running = followers[&log].lock()) return running;
  auto catalog = std::make_shared<LoggedCatalog>(log);
  catalog->StartFollowing();
  followers[&log] = catalog;
  return catalog;
}

std::shared_ptr<Catalog> Catalog::Open(stream::Log& log) { return std::make_shared<LoggedCatalog>(log); }

}  // namespace oncelog::catalog
