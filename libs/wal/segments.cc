#include "wal/segments.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/bytes.h"

namespace oncelog::wal {
namespace {

constexpr std::string_view kExtension = "wal1";  // The digit is the format version.
constexpr std::string_view kKeptExtension = "kept1";
constexpr std::size_t kRecentBytes = 2 * kMiB;

bool Sees(Reader reader, const Segment& segment) { return reader == Reader::kFollower || !segment.kept; }

}  // namespace

absl::Status Segments::Load() {
  ASSIGN_OR_RETURN(const auto names, files_.List(folder_));
  for (const std::string& name : names) {
    const std::vector<std::string_view> parts = absl::StrSplit(name, '.');
    Segment segment{.inherited = true, .kept = parts.back() == kKeptExtension};
    if (parts.size() != 3 || !absl::SimpleAtoi(parts[0], &segment.number) ||
        !absl::SimpleHexAtoi(parts[1], &segment.id) || !(segment.kept || parts[2].starts_with("wal"))) {
      continue;
    }
    if (!segment.kept && parts[2] != kExtension) {
      return absl::UnimplementedError(absl::StrCat((folder_ / name).native(), " was written by a newer oncelog"));
    }
    ASSIGN_OR_RETURN(const auto file, files_.Open(folder_ / name));
    ASSIGN_OR_RETURN(segment.bytes, file->Size());
    (segment.kept ? kept_bytes_ : unshipped_bytes_) += segment.bytes;
    last_number_ = std::max(last_number_, segment.number);
    list_.push_back(segment);
  }
  RETURN_IF_ERROR(Order());
  if (!list_.empty()) last_removed_.number = std::max<std::uint64_t>(list_.front().number, 1) - 1;
  return KeepAtMost(kept_bytes_max_);
}

absl::Status Segments::Order() {
  std::ranges::sort(list_, {},
                    [](const Segment& segment) { return std::tuple(!segment.kept, segment.number, segment.id); });
  // A backup copied in may put unshipped segments among the kept ones, which then have to go.
  while (!list_.empty() && list_.front().kept &&
         std::ranges::adjacent_find(list_, std::greater_equal(), &Segment::number) != list_.end()) {
    RETURN_IF_ERROR(files_.Remove(PathOf(list_.front())));
    kept_bytes_ -= list_.front().bytes;
    list_.pop_front();
  }
  // Cursors order segments by number, and files copied in from a backup may share one.
  const auto twin = std::ranges::adjacent_find(list_, {}, &Segment::number);
  if (twin == list_.end()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(PathOf(*twin).native(), " shares its number with another segment; renumber one of them"));
}

Path Segments::PathOf(const Segment& segment) const {
  return folder_ / absl::StrCat(absl::Dec(segment.number, absl::kZeroPad10), ".",
                                absl::Hex(segment.id, absl::kZeroPad16), ".",
                                segment.kept ? kKeptExtension : kExtension);
}

absl::StatusOr<std::shared_ptr<File>> Segments::Add(std::uint64_t id) {
  const Segment segment{.number = ++last_number_, .id = id, .open = true};
  ASSIGN_OR_RETURN(std::shared_ptr<File> file, files_.CreateDirect(PathOf(segment), kRecentBytes));
  {
    const std::scoped_lock lock(mutex_);
    list_.push_back(segment);
    open_file_ = file;
  }
  RETURN_IF_ERROR(files_.SyncFolder(folder_));
  return file;
}

void Segments::GrowLast(std::uint64_t bytes) {
  {
    const std::scoped_lock lock(mutex_);
    unshipped_bytes_ += bytes - list_.back().bytes;
    list_.back().bytes = bytes;
  }
  grown_.notify_all();
}

void Segments::CloseLast() {
  const std::scoped_lock lock(mutex_);
  open_file_.reset();
  if (list_.empty() || !list_.back().open) return;
  list_.back().open = false;
  // A full disk would otherwise leave a file behind for each refused request.
  if (list_.back().bytes == 0 && files_.Remove(PathOf(list_.back())).ok()) list_.pop_back();
}

absl::StatusOr<std::shared_ptr<File>> Segments::Open(Reader reader, const Segment& segment) const {
  {
    const std::scoped_lock lock(mutex_);
    if (open_file_ && list_.back().id == segment.id) return open_file_;
  }
  // Several followers may want the same old stretch.
  return reader == Reader::kFollower ? files_.Open(PathOf(segment)) : files_.OpenDirect(PathOf(segment));
}

std::optional<Segment> Segments::Find(Reader reader, std::uint64_t id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(list_, id, &Segment::id);
  return found == list_.end() || !Sees(reader, *found) ? std::nullopt : std::optional(*found);
}

std::optional<Segment> Segments::NextReadable(Reader reader, std::uint64_t number, std::uint64_t offset,
                                              Duration wait) const {
  std::optional<Segment> next;
  const auto find = [&] {
    const auto found = std::ranges::find_if(list_, [&](const Segment& segment) {
      return Sees(reader, segment) && segment.number >= number &&
             segment.bytes > (segment.number == number ? offset : 0);
    });
    if (found != list_.end()) next = *found;
    return next.has_value();
  };
  std::unique_lock lock(mutex_);
  if (!find() && wait > 0us) grown_.wait_for(lock, wait, find);
  return next;
}

std::vector<Position> Segments::Starts() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Position> starts;
  for (const Segment& segment : list_) {
    if (segment.bytes > 0) starts.push_back({.segment = segment.id});
  }
  return starts;
}

Position Segments::End() const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_last_if(list_, [](const Segment& segment) { return segment.bytes > 0; });
  const Segment& last = found.empty() ? last_removed_ : found.front();
  return {.segment = last.id, .offset = last.bytes};
}

Segment Segments::LastRemoved() const {
  const std::scoped_lock lock(mutex_);
  return last_removed_;
}

absl::Status Segments::Release(Position shipped) {
  std::vector<Segment> freed;
  {
    const std::scoped_lock lock(mutex_);
    auto keep = std::ranges::find(list_, shipped.segment, &Segment::id);
    if (keep == list_.end() || keep->kept) return absl::OkStatus();
    std::uint64_t unshipped = 0;
    for (auto later = keep; later != list_.end(); ++later) unshipped += later->bytes;
    unshipped_bytes_ = unshipped - std::min(shipped.offset, keep->bytes);
    if (!keep->open && shipped.offset >= keep->bytes) ++keep;
    freed.assign(std::ranges::find(list_.begin(), keep, false, &Segment::kept), keep);
  }
  // Oldest first, each durably: a shipper whose segment is gone starts at the oldest, and must find only later ones.
  for (const Segment& segment : freed) {
    const std::scoped_lock freeing(freeing_);
    const bool kept = kept_bytes_max_ > 0 && segment.bytes <= kept_bytes_max_ && Keep(segment).ok();
    RETURN_IF_ERROR(kept ? files_.SyncFolder(folder_) : RemoveThrough(segment.number));
  }
  return KeepAtMost(kept_bytes_max_);
}

absl::Status Segments::KeepAtMost(std::uint64_t bytes) {
  const std::scoped_lock freeing(freeing_);
  while (kept_bytes_ > bytes) {
    std::unique_lock lock(mutex_);
    const std::uint64_t oldest = list_.front().number;
    lock.unlock();
    RETURN_IF_ERROR(RemoveThrough(oldest));
  }
  return absl::OkStatus();
}

absl::Status Segments::Keep(Segment segment) {
  const Path unshipped = PathOf(segment);
  segment.kept = true;
  RETURN_IF_ERROR(files_.Rename(unshipped, PathOf(segment)));
  const std::scoped_lock lock(mutex_);
  std::ranges::find(list_, segment.number, &Segment::number)->kept = true;
  kept_bytes_ += segment.bytes;
  return absl::OkStatus();
}

absl::Status Segments::RemoveThrough(std::uint64_t number) {
  std::unique_lock lock(mutex_);
  while (!list_.empty() && list_.front().number <= number) {
    const Segment segment = list_.front();
    lock.unlock();
    const absl::Status removed = files_.RemoveInSteps(PathOf(segment));
    if (!absl::IsNotFound(removed)) RETURN_IF_ERROR(removed);
    // Durably, so that a power cut leaves no hole for a follower to pass unawares.
    RETURN_IF_ERROR(files_.SyncFolder(folder_));
    lock.lock();
    if (segment.kept) kept_bytes_ -= segment.bytes;
    last_removed_ = segment;
    list_.pop_front();
  }
  return absl::OkStatus();
}

}  // namespace oncelog::wal
