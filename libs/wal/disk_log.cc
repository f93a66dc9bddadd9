#include "wal/disk_log.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/logging.h"
#include "wal/record.h"

namespace oncelog::wal {
namespace {

// The host's name is only there for the operator; the random part is the identity.
std::string NewNodeName() {
  std::array<char, 256> buffer{};
  ::gethostname(buffer.data(), buffer.size() - 1);
  std::string host = std::string(buffer.data()).substr(0, 40);
  std::ranges::replace_if(host, [](char letter) { return !absl::ascii_isalnum(letter); }, '-');
  return absl::StrCat(host, "-", absl::Hex(RandomId() >> 16U, absl::kZeroPad12));
}

absl::StatusOr<std::string> LoadNodeName(FileSystem& files, const Path& path) {
  absl::StatusOr<std::string> name = files.ReadWhole(path);
  if (!absl::IsNotFound(name.status())) return name;
  name = NewNodeName();
  RETURN_IF_ERROR(files.ReplaceDurably(path, *name));
  return name;
}

}  // namespace

absl::StatusOr<std::unique_ptr<DiskLog>> DiskLog::Open(FileSystem& files, Options options) {
  std::unique_ptr<DiskLog> log(new DiskLog(files, std::move(options)));
  const Path& folder = log->options_.folder;
  RETURN_IF_ERROR(files.MakeFolder(folder));
  ASSIGN_OR_RETURN(log->lock_, files.LockFolder(folder));
  ASSIGN_OR_RETURN(log->node_, LoadNodeName(files, folder / "node"));
  RETURN_IF_ERROR(log->segments_.Load());
  log->writer_ = std::jthread([self = log.get()](const std::stop_token& stop) { self->KeepWriting(stop); });
  return log;
}

DiskLog::DiskLog(FileSystem& files, Options options)
    : files_(files), options_(std::move(options)), segments_(files, options_.folder, options_.kept_bytes_max) {}

DiskLog::~DiskLog() {
  writer_ = {};
  Seal();
}

void DiskLog::Append(std::string payload, Done done) {
  std::unique_lock lock(mutex_);
  if (segments_.unshipped_bytes() + unsynced_bytes_ >= options_.unshipped_bytes_max) {
    lock.unlock();
    done(absl::ResourceExhaustedError("the disk log has reached access.disk_cap with events that are not shipped yet"));
    return;
  }
  unsynced_bytes_ += payload.size();
  waiting_.push_back({.payload = std::move(payload), .done = std::move(done)});
  lock.unlock();
  arrived_.notify_one();
}

void DiskLog::KeepWriting(const std::stop_token& stop) {
  std::vector<Waiting> group;
  std::vector<std::string_view> payloads;
  for (;; group.clear(), payloads.clear()) {
    std::unique_lock lock(mutex_);
    if (!arrived_.wait(lock, stop, [this] { return !waiting_.empty(); })) return;
    group.swap(waiting_);
    const std::uint64_t group_bytes = unsynced_bytes_;
    lock.unlock();

    for (const Waiting& waiting : group) payloads.push_back(waiting.payload);
    const absl::Status status = WriteGroup(payloads);
    lock.lock();
    unsynced_bytes_ -= group_bytes;
    lock.unlock();
    for (Waiting& waiting : group) waiting.done(status);
    if (end_.offset >= options_.segment_bytes) Seal();
  }
}

absl::Status DiskLog::WriteGroup(std::span<const std::string_view> payloads) {
  absl::Status status = WriteOrAbandonSegment(payloads);
  if (absl::IsResourceExhausted(status) && segments_.kept_bytes() > 0 && segments_.KeepAtMost(0).ok()) {
    logging::Warn("the disk is full, so the stretch kept for followers is given up");
    status = WriteOrAbandonSegment(payloads);
  }
  return status.ok() ? status : absl::UnavailableError("the disk log cannot be written");
}

absl::Status DiskLog::WriteOrAbandonSegment(std::span<const std::string_view> payloads) {
  absl::Status status = WriteAndSync(payloads);
  if (status.ok()) return status;
  // The tail is in doubt, and a second sync could report success for pages that the kernel has dropped.
  logging::Error("cannot write the disk log", {{"error", status.message()}});
  file_.reset();
  segments_.CloseLast();
  return status;
}

absl::Status DiskLog::WriteAndSync(std::span<const std::string_view> payloads) {
  if (!file_) {
    end_ = {.segment = RandomId()};
    ASSIGN_OR_RETURN(file_, segments_.Add(end_.segment));
  }
  std::vector<RecordHeader> headers;
  headers.reserve(payloads.size());
  std::vector<std::string_view> pieces;
  Position next = end_;
  for (const std::string_view payload : payloads) {
    pieces.push_back(BytesOf(headers.emplace_back(MakeHeader(next, end_.offset, payload))));
    pieces.push_back(payload);
    next.offset += sizeof(RecordHeader) + payload.size();
  }
  RETURN_IF_ERROR(file_->Append(pieces));
  RETURN_IF_ERROR(file_->Sync());
  end_ = next;
  segments_.GrowLast(end_.offset);
  return absl::OkStatus();
}

// An empty last record shows that all before it was synced, so that later damage cannot pass for a torn tail.
void DiskLog::Seal() {
  if (!file_) return;
  const std::string_view nothing;
  WriteGroup({&nothing, 1}).IgnoreError();
  file_.reset();
  segments_.CloseLast();
}

}  // namespace oncelog::wal
