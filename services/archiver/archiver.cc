#include "archiver/archiver.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "archive/parquet_file.h"
#include "archive/row_codec.h"
#include "archiver/expiry.h"
#include "archiver/progress.h"
#include "archiver/staging.h"
#include "base/logging.h"
#include "block/stored.h"
#include "metrics/metrics.h"

namespace oncelog::archiver {
namespace {

constexpr int kReportsPerFlush = 6;
constexpr Duration kTidyInterval = 1h;

struct ArchiveMeters {
  metrics::Counter& events = metrics::GetCounter("archive_events_total", "Events written to the archive");
  metrics::Counter& files = metrics::GetCounter("archive_files_total", "Parquet files written");
  metrics::Counter& bytes = metrics::GetCounter("archive_bytes_total", "Bytes of Parquet written");
  metrics::Counter& too_old =
      metrics::GetCounter("archive_expired_events_total", "Events left out because their day had expired");
  metrics::Counter& unreadable =
      metrics::GetCounter("archive_unreadable_records_total", "Records in the queue that were no events");
};

// What a commit adds to the meters.
struct Amounts {
  double events = 0;
  double files = 0;
  double bytes = 0;
  double too_old = 0;
  double unreadable = 0;
};

class Archiver final : public stage::Stage {
 public:
  Archiver(FileSystem& files, const config::Archive& settings, int index, int tasks)
      : files_(files), settings_(settings), index_(index), tasks_(tasks) {}

  absl::Status Start(stage::Task& task) override {
    task_ = &task;
    accept_gap_ = task.skipping_gap();
    if (task.checkpoint().has_own_state()) RETURN_IF_ERROR(block::Parse(task.checkpoint().own_state(), state_));
    ASSIGN_OR_RETURN(zone_, archive::LoadZone(settings_.time_zone));
    expiry_.emplace(task.clock(), zone_, settings_.expire_after, FromMicros(state_.trusted_time()));
    return task.FollowQueue({.flow = settings_.flow, .index = index_, .of = tasks_});
  }

  absl::Status OnQueueRecord(const stage::QueueRecord& record) override {
    std::optional<archive::Row> row = codec_.ToRow(record.json);
    if (!row) {
      row = codec_.UnreadableToRow(record.json, task_->clock().Now());
      ++uncommitted_.unreadable;
    }
    const auto [place, is_new] =
        by_hour_.try_emplace(archive::HourOf(archive::TimeIn((*row)[archive::kTimestamp]), zone_));
    archive::ParquetBuilder& builder = place->second;
    if (!is_new) buffered_bytes_ -= builder.bytes();
    RETURN_IF_ERROR(builder.Add(*row));
    buffered_bytes_ += builder.bytes();
    return absl::OkStatus();
  }

  bool Full() const override { return buffered_bytes_ >= settings_.buffer; }

  absl::StatusOr<bool> Gather(Duration& /*wait*/) override {
    const SteadyTime now = task_->clock().Steady();
    if (now >= report_due_) RETURN_IF_ERROR(Report());
    if (now >= tidy_due_) Tidy();
    return false;
  }

  void Leaving() override { report_due_ = {}; }

  absl::Status BeforeCommit() override {
    state_.set_trusted_time(ToMicros(expiry_->Advance()));
    // No trouble with the store is a gap, whatever its code.
    if (const absl::Status staged = StageRows(); !staged.ok()) return absl::UnavailableError(staged.message());
    task_->checkpoint().set_own_state(block::Serialize(state_));
    return absl::OkStatus();
  }

  absl::Status AfterCommit() override {
    CountCommitted();
    if (store_) return Settle();
    // As a halt, this is tried again too, but leaves the process ready: standalone takes events without its archive.
    const absl::Status opened = Open();
    return opened.ok() || absl::IsDataLoss(opened) ? opened : absl::FailedPreconditionError(opened.message());
  }

 private:
  // Runs after a life's first commit, which gives a new task its identity and carries on the unpublished batch.
  absl::Status Open() {
    ASSIGN_OR_RETURN(store_, archive::OpenStore(settings_.uri, settings_.s3, files_));
    staging_.emplace(*store_, index_);
    progress_.emplace(*store_, index_, tasks_, staging_->folder());
    RETURN_IF_ERROR(progress_->Check(OwnMarker(), accept_gap_));
    RETURN_IF_ERROR(Publish());
    Tidy();  // First, since it may free the room that the markers need.
    RETURN_IF_ERROR(Settle());
    accept_gap_ = false;
    return absl::OkStatus();
  }

  absl::Status StageRows() {
    v1::ArchiveBatch batch;
    batch.set_commit(task_->checkpoint().commit());
    batch.set_id(RandomId());
    while (!by_hour_.empty()) {
      const auto file = by_hour_.extract(by_hour_.begin());
      RETURN_IF_ERROR(StageHour(batch, file.key(), file.mapped()));
    }
    buffered_bytes_ = 0;
    if (batch.hours().empty()) return absl::OkStatus();
    state_.set_batches(state_.batches() + 1);
    *state_.mutable_unpublished() = std::move(batch);
    return store_->Sync();
  }

  absl::Status StageHour(v1::ArchiveBatch& batch, absl::CivilHour hour, archive::ParquetBuilder& builder) {
    const bool expired = expiry_->HasExpired(absl::CivilDay(hour));
    (expired ? uncommitted_.too_old : uncommitted_.events) += static_cast<double>(builder.rows());
    if (expired) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::string_view file, builder.Finish());
    ++uncommitted_.files;
    uncommitted_.bytes += static_cast<double>(file.size());
    ShowLife();
    return staging_->Add(batch, hour, file);
  }

  absl::Status Settle() {
    if (state_.has_unpublished()) report_due_ = {};
    RETURN_IF_ERROR(Publish());
    const v1::Checkpoint& checkpoint = task_->checkpoint();
    const auto watermark =
        checkpoint.has_watermark() ? std::optional(FromMicros(checkpoint.watermark())) : std::nullopt;
    const bool went_back = watermark < std::exchange(complete_to_, watermark);
    return went_back || task_->clock().Steady() >= report_due_ ? Report() : absl::OkStatus();
  }

  absl::Status Publish() {
    if (!state_.has_unpublished()) return absl::OkStatus();
    RETURN_IF_ERROR(staging_->Publish(state_.unpublished(), [this](absl::CivilHour hour, const absl::Status& found) {
      ShowLife();
      if (found.ok() || accept_gap_ || expiry_->MayHaveExpired(absl::CivilDay(hour))) return absl::OkStatus();
      return absl::DataLossError(
          absl::StrCat("a committed file of ", archive::FolderOf(hour), " is gone: ", found.message()));
    }));
    // From the next commit on, users may move the files away.
    state_.clear_unpublished();
    task_->CommitAgain();
    return absl::OkStatus();
  }

  v1::ArchiveMarker OwnMarker() const {
    v1::ArchiveMarker marker;
    marker.set_flow(settings_.flow);
    marker.set_time_zone(settings_.time_zone);
    marker.set_life(task_->checkpoint().life());
    marker.set_batches(state_.batches());
    if (complete_to_) marker.set_watermark(FormatTime(*complete_to_));
    return marker;
  }

  absl::Status Report() {
    report_due_ = task_->clock().Steady() + settings_.flush / kReportsPerFlush;
    const v1::ArchiveMarker own = OwnMarker();
    RETURN_IF_ERROR(progress_->Check(own, accept_gap_));
    return progress_->Report(own);
  }

  // What cannot be removed is no reason to stop writing.
  void Tidy() {
    tidy_due_ = task_->clock().Steady() + kTidyInterval;
    absl::Status status = staging_->Sweep(task_->checkpoint().commit());
    if (index_ == 0 && settings_.expire_after != Duration()) status.Update(RemoveExpiredDays());
    if (!status.ok()) logging::Warn("cannot tidy the archive", {{"error", status.message()}});
  }

  absl::Status RemoveExpiredDays() {
    ASSIGN_OR_RETURN(const std::vector<absl::CivilDay> days, archive::ListDays(*store_));
    for (const absl::CivilDay day : days) {
      if (!expiry_->HasExpired(day)) break;
      ShowLife();
      RETURN_IF_ERROR(store_->RemoveTree(archive::FolderOfDay(day)));
      logging::Info("archive day expired", {{"folder", archive::FolderOfDay(day)}});
    }
    return absl::OkStatus();
  }

  void CountCommitted() {
    const Amounts done = std::exchange(uncommitted_, {});
    meters_.events.Increment(done.events);
    meters_.files.Increment(done.files);
    meters_.bytes.Increment(done.bytes);
    meters_.too_old.Increment(done.too_old);
    meters_.unreadable.Increment(done.unreadable);
  }

  // A request to stop is not followed here: the last flush comes after it.
  void ShowLife() { task_->KeepAlive().IgnoreError(); }

  FileSystem& files_;
  const config::Archive& settings_;
  const int index_;
  const int tasks_;
  const ArchiveMeters meters_;

  stage::Task* task_ = nullptr;
  bool accept_gap_ = false;
  v1::ArchiveState state_;
  absl::TimeZone zone_;
  std::optional<Expiry> expiry_;
  std::unique_ptr<archive::Store> store_;
  std::optional<Staging> staging_;
  std::optional<Progress> progress_;

  archive::RowCodec codec_;
  std::map<absl::CivilHour, archive::ParquetBuilder> by_hour_;
  std::size_t buffered_bytes_ = 0;
  Amounts uncommitted_;

  std::optional<WallTime> complete_to_;  // The watermark of the last commit whose files are published.
  SteadyTime report_due_;
  SteadyTime tidy_due_;
};

}  // namespace

std::unique_ptr<stage::Stage> MakeArchiver(FileSystem& files, const config::Archive& settings, int index, int tasks) {
  return std::make_unique<Archiver>(files, settings, index, tasks);
}

}  // namespace oncelog::archiver
