#include "dedup/run.h"

#include <algorithm>
#include <format>
#include <optional>
#include <set>

namespace oncelog::dedup {
namespace {

constexpr std::string_view kKeysExtension = ".keys";
constexpr std::string_view kFilterExtension = ".bloom";
constexpr std::size_t kKeysPerRead = 12 * kPageKeys;

// Reads a key file from first to last.
class KeyCursor {
 public:
  explicit KeyCursor(const KeyFile& file) : file_(&file), buffer_(kKeysPerRead) {}

  // The last key that is read and not yet taken, after reading on if there is none. Empty at the end.
  absl::StatusOr<std::optional<Key>> ReadAhead() {
    if (ahead_.empty()) {
      ASSIGN_OR_RETURN(ahead_, file_->ReadPages(next_page_, buffer_));
      next_page_ += kKeysPerRead / kPageKeys;
    }
    return ahead_.empty() ? std::nullopt : std::optional(ahead_.back());
  }

  void TakeThrough(Key limit, std::vector<Key>& out) {
    const auto end = std::ranges::upper_bound(ahead_, limit, KeyLess());
    out.insert(out.end(), ahead_.begin(), end);
    ahead_ = {end, ahead_.end()};
  }

 private:
  const KeyFile* file_;
  std::vector<Key> buffer_;
  std::span<const Key> ahead_;
  std::uint64_t next_page_ = 0;
};

// Sets `slice` to the next keys of all cursors, unsorted: no key still to come is less than any of them.
absl::Status TakeSlice(std::span<KeyCursor> cursors, std::vector<Key>& slice) {
  std::optional<Key> limit;
  for (KeyCursor& cursor : cursors) {
    ASSIGN_OR_RETURN(const auto last, cursor.ReadAhead());
    if (last && (!limit || KeyLess()(*last, *limit))) limit = last;
  }
  slice.clear();
  if (!limit) return absl::OkStatus();
  for (KeyCursor& cursor : cursors) cursor.TakeThrough(*limit, slice);
  return absl::OkStatus();
}

}  // namespace

class RunFolder::Writer {
 public:
  Writer(RunFiles run, KeyFileWriter keys, BloomFilterWriter filter)
      : run_(run), keys_(std::move(keys)), filter_(std::move(filter)) {}

  absl::Status Add(std::span<const Key> sorted) {
    RETURN_IF_ERROR(keys_.Add(sorted));
    return filter_.Add(sorted);
  }

  absl::StatusOr<RunFiles> Finish() {
    ASSIGN_OR_RETURN(run_.fences_checksum, keys_.Finish());
    ASSIGN_OR_RETURN(run_.filter_checksum, filter_.Finish());
    return run_;
  }

 private:
  RunFiles run_;
  KeyFileWriter keys_;
  BloomFilterWriter filter_;
};

absl::StatusOr<RunFiles> RunFolder::Write(std::uint64_t id, std::span<const Key> sorted) const {
  ASSIGN_OR_RETURN(Writer writer, StartRun(id, sorted.size()));
  RETURN_IF_ERROR(writer.Add(sorted));
  return writer.Finish();
}

absl::StatusOr<RunFiles> RunFolder::Merge(std::uint64_t id, std::span<const std::shared_ptr<const KeyFile>> inputs,
                                          const std::stop_token& stop) const {
  std::vector<KeyCursor> cursors;
  std::uint64_t count = 0;
  for (const auto& input : inputs) {
    cursors.emplace_back(*input);
    count += input->count();
  }
  ASSIGN_OR_RETURN(Writer writer, StartRun(id, count));
  // Sorting slices by bucket takes far fewer mispredicted branches than a heap of cursors.
  KeySorter sorter;
  std::vector<Key> slice;
  while (!stop.stop_requested()) {
    RETURN_IF_ERROR(TakeSlice(cursors, slice));
    if (slice.empty()) return writer.Finish();
    RETURN_IF_ERROR(writer.Add(sorter.Sort(slice)));
  }
  return absl::CancelledError("the merge was called off");
}

absl::StatusOr<KeyFile> RunFolder::OpenKeys(const RunFiles& run) const {
  return KeyFile::Open(files_, PathOf(run.id, kKeysExtension), run.count, run.fences_checksum);
}

absl::StatusOr<BloomFilter> RunFolder::LoadFilter(const RunFiles& run, std::uint64_t blocks) const {
  return BloomFilter::Load(files_, PathOf(run.id, kFilterExtension), run.count, run.filter_checksum, blocks);
}

absl::Status RunFolder::Remove(std::uint64_t id) const {
  for (const std::string_view extension : {kKeysExtension, kFilterExtension}) {
    const absl::Status removed = files_.Remove(PathOf(id, extension));
    if (!absl::IsNotFound(removed)) RETURN_IF_ERROR(removed);
  }
  return absl::OkStatus();
}

absl::Status RunFolder::RemoveAllBut(std::span<const std::uint64_t> ids) const {
  std::set<Path> kept;
  for (const std::uint64_t id : ids) kept.insert({PathOf(id, kKeysExtension), PathOf(id, kFilterExtension)});
  ASSIGN_OR_RETURN(const auto names, files_.List(folder_));
  for (const std::string& name : names) {
    const bool of_a_run = name.ends_with(kKeysExtension) || name.ends_with(kFilterExtension);
    if (of_a_run && !kept.contains(folder_ / name)) RETURN_IF_ERROR(files_.Remove(folder_ / name));
  }
  return absl::OkStatus();
}

Path RunFolder::PathOf(std::uint64_t id, std::string_view extension) const {
  return folder_ / std::format("{:010}{}", id, extension);
}

absl::StatusOr<RunFolder::Writer> RunFolder::StartRun(std::uint64_t id, std::uint64_t count) const {
  ASSIGN_OR_RETURN(auto keys, KeyFileWriter::Create(files_, PathOf(id, kKeysExtension), count));
  ASSIGN_OR_RETURN(auto filter, BloomFilterWriter::Create(files_, PathOf(id, kFilterExtension), count));
  return Writer({.id = id, .count = count}, std::move(keys), std::move(filter));
}

}  // namespace oncelog::dedup
