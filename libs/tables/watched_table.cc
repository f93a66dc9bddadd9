#include "tables/watched_table.h"

#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "base/file_system.h"
#include "base/logging.h"
#include "metrics/metrics.h"

namespace oncelog::tables {
namespace {

constexpr Duration kLookInterval = 500ms;
constexpr std::int64_t kTableFileBytesMax = kGiB;

}  // namespace

absl::StatusOr<std::shared_ptr<WatchedTable>> WatchedTable::Open(std::string path, Read read, std::string flow) {
  auto watched = std::make_shared<WatchedTable>(std::move(path), std::move(read), std::move(flow));
  watched->tried_ = watched->Look();
  RETURN_IF_ERROR(While(absl::StrCat("the table ", watched->path_), watched->Load(watched->tried_)));
  watched->Publish(true);
  return watched;
}

std::shared_ptr<const Table> WatchedTable::Current() {
  const std::scoped_lock lock(mutex_);
  if (Clock::System().Steady() >= next_look_) {
    Refresh();
    next_look_ = Clock::System().Steady() + kLookInterval;
  }
  return table_;
}

WatchedTable::Version WatchedTable::Look() const {
  struct stat facts{};
  if (stat(path_.c_str(), &facts) != 0) return {};
  return {.inode = facts.st_ino,
          .size = facts.st_size,
          .changed = FromMicros((facts.st_ctim.tv_sec * 1'000'000) + (facts.st_ctim.tv_nsec / 1000))};
}

absl::Status WatchedTable::Load(const Version& version) {
  if (version.size > kTableFileBytesMax) return absl::OutOfRangeError("it has over 1 GiB");
  ASSIGN_OR_RETURN(const std::string bytes, FileSystem::Real().ReadWhole(path_));
  if (Look() != version) return absl::UnavailableError("it changed while it was read");
  ASSIGN_OR_RETURN(std::shared_ptr<const Table> table, read_(bytes));
  if (table_ && table_->looks_whole() && !table->looks_whole()) {
    return absl::InvalidArgumentError("it seems half written: it has no rows, or its last row has no line end");
  }
  table_ = std::move(table);
  return absl::OkStatus();
}

void WatchedTable::Refresh() {
  const Version version = Look();
  if (version == tried_ || std::chrono::abs(Clock::System().Now() - version.changed) < kRest) return;
  tried_ = version;
  const absl::Status loaded = Load(version);
  Publish(loaded.ok());
  if (loaded.ok()) {
    logging::Info("table reloaded", {{"flow", flow_}, {"file", path_}});
  } else {
    logging::Warn("table refused; the one before stays",
                  {{"flow", flow_}, {"file", path_}, {"error", loaded.message()}});
  }
}

void WatchedTable::Publish(bool valid) const {
  metrics::GetGauge("table_valid", "0 while a step keeps an older table, since its file cannot be used.",
                    {{"flow", flow_}, {"file", path_}})
      .Set(valid ? 1 : 0);
}

}  // namespace oncelog::tables
