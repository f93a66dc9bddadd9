#include "support/faulty_file_system.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"

namespace oncelog::testing {
namespace {

constexpr std::size_t kSectorBytes = 512;

absl::Status Failure(std::string_view action, const Path& path, int error) {
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", action, " ", path.native()));
}

// One spelling for each place.
Path Normal(const Path& path) { return (Path("/") / path / "").lexically_normal().parent_path(); }

void Zero(std::string& bytes, std::size_t from, std::size_t to) {
  to = std::min(to, bytes.size());
  if (from < to) bytes.replace(from, to - from, to - from, '\0');
}

}  // namespace

class FaultyFileSystem::Handle final : public File {
 public:
  enum class Mode : std::uint8_t { kRead, kWrite };

  Handle(FaultyFileSystem& disk, Path path, std::shared_ptr<Content> content, Mode mode)
      : disk_(disk), path_(std::move(path)), content_(std::move(content)), mode_(mode), boot_(disk.boot_) {}

  absl::Status Append(std::span<const std::string_view> pieces) override {
    const std::scoped_lock lock(disk_.mutex_);
    if (mode_ != Mode::kWrite) return Failure("write", path_, EBADF);
    RETURN_IF_ERROR(CheckBoot("write"));
    RETURN_IF_ERROR(disk_.CountChange("write", path_));
    const std::uint64_t room = disk_.capacity_ - std::min(disk_.capacity_, disk_.TotalSize());
    std::string& bytes = content_->bytes;
    const std::size_t start = bytes.size();
    for (const std::string_view piece : pieces) bytes += piece;
    const std::size_t wanted = bytes.size() - start;
    if (wanted > room) {
      bytes.resize(start + room);
      return Failure("write", path_, ENOSPC);
    }
    if (!std::exchange(disk_.fail_next_write_, false)) return absl::OkStatus();
    bytes.resize(start + disk_.Below(std::max<std::size_t>(wanted, 1)));
    return Failure("write", path_, EIO);
  }

  absl::Status Sync() override {
    const std::scoped_lock lock(disk_.mutex_);
    RETURN_IF_ERROR(CheckBoot("sync"));
    RETURN_IF_ERROR(disk_.CountChange("sync", path_));
    if (std::exchange(disk_.fail_next_sync_, false)) {
      content_->dropped.emplace_back(content_->synced, content_->bytes.size());
      return Failure("sync", path_, EIO);
    }
    content_->synced = content_->bytes.size();
    return absl::OkStatus();
  }

  absl::StatusOr<std::size_t> ReadAt(std::uint64_t offset, std::span<char> buffer) const override {
    const std::scoped_lock lock(disk_.mutex_);
    RETURN_IF_ERROR(CheckBoot("read"));
    const std::string& bytes = content_->bytes;
    return offset < bytes.size() ? bytes.copy(buffer.data(), buffer.size(), offset) : 0;
  }

  absl::StatusOr<std::uint64_t> Size() const override {
    const std::scoped_lock lock(disk_.mutex_);
    RETURN_IF_ERROR(CheckBoot("measure"));
    return content_->bytes.size();
  }

 private:
  absl::Status CheckBoot(std::string_view action) const {
    return boot_ == disk_.boot_ ? absl::OkStatus() : Failure(action, path_, EIO);
  }

  FaultyFileSystem& disk_;
  Path path_;
  std::shared_ptr<Content> content_;
  Mode mode_;
  std::uint64_t boot_;
};

void FaultyFileSystem::PowerCut() {
  const std::scoped_lock lock(mutex_);
  for (const NameChange& change : std::exchange(unsynced_names_, {})) {
    if (Below(2) == 0) change.ApplyTo(durable_names_);
  }
  names_ = durable_names_;
  for (const auto& [path, content] : names_) LoseUnsynced(*content);
  locks_.clear();
  changes_left_.reset();
  fail_next_sync_ = fail_next_write_ = false;
  ++boot_;
}

void FaultyFileSystem::HaltAfter(std::uint64_t changes) {
  const std::scoped_lock lock(mutex_);
  changes_left_ = changes;
}

void FaultyFileSystem::FailNextSync() {
  const std::scoped_lock lock(mutex_);
  fail_next_sync_ = true;
}

void FaultyFileSystem::FailNextWrite() {
  const std::scoped_lock lock(mutex_);
  fail_next_write_ = true;
}

void FaultyFileSystem::SetCapacity(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  capacity_ = bytes;
}

void FaultyFileSystem::FlipBit(const Path& path, std::uint64_t offset) {
  const std::scoped_lock lock(mutex_);
  char& byte = names_.at(Normal(path))->bytes.at(offset);
  byte = static_cast<char>(byte ^ (1 << Below(8)));
}

void FaultyFileSystem::Truncate(const Path& path, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  Content& content = *names_.at(Normal(path));
  content.bytes.resize(size);
  content.synced = std::min<std::size_t>(content.synced, size);
}

std::uint64_t FaultyFileSystem::used_bytes() const {
  const std::scoped_lock lock(mutex_);
  return TotalSize();
}

absl::Status FaultyFileSystem::MakeFolder(const Path& folder) {
  const std::scoped_lock lock(mutex_);
  for (Path part = Normal(folder); folders_.insert(part).second;) part = part.parent_path();
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<File>> FaultyFileSystem::LockFolder(const Path& folder) {
  const std::scoped_lock lock(mutex_);
  if (!folders_.contains(Normal(folder))) return Failure("open", folder, ENOENT);
  std::weak_ptr<Content>& holder = locks_[Normal(folder)];
  if (!holder.expired()) {
    return absl::FailedPreconditionError(absl::StrCat(folder.native(), " is in use by another process"));
  }
  auto token = std::make_shared<Content>();
  holder = token;
  return std::make_unique<Handle>(*this, folder, std::move(token), Handle::Mode::kRead);
}

absl::Status FaultyFileSystem::SyncFolder(const Path& folder) {
  const std::scoped_lock lock(mutex_);
  const Path place = Normal(folder);
  if (!folders_.contains(place)) return Failure("open", folder, ENOENT);
  RETURN_IF_ERROR(CountChange("sync", folder));
  for (NameChange& change : std::exchange(unsynced_names_, {})) {
    if ((change.added.empty() ? change.removed : change.added).parent_path() == place) {
      change.ApplyTo(durable_names_);
    } else {
      unsynced_names_.push_back(std::move(change));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> FaultyFileSystem::List(const Path& folder) {
  const std::scoped_lock lock(mutex_);
  const Path place = Normal(folder);
  if (!folders_.contains(place)) return Failure("list", folder, ENOENT);
  std::vector<std::string> found;
  const auto consider = [&](const Path& path) {
    if (path != place && path.parent_path() == place) found.push_back(path.filename());
  };
  for (const auto& [path, content] : names_) consider(path);
  std::ranges::for_each(folders_, consider);
  std::ranges::shuffle(found, random_);  // A real listing has no order either.
  return found;
}

absl::StatusOr<std::unique_ptr<File>> FaultyFileSystem::Create(const Path& path) {
  const std::scoped_lock lock(mutex_);
  if (!folders_.contains(Normal(path).parent_path())) return Failure("open", path, ENOENT);
  RETURN_IF_ERROR(CountChange("open", path));
  auto content = std::make_shared<Content>();
  ChangeName({.added = Normal(path), .content = content});
  return std::make_unique<Handle>(*this, path, std::move(content), Handle::Mode::kWrite);
}

absl::StatusOr<std::unique_ptr<File>> FaultyFileSystem::Open(const Path& path) {
  const std::scoped_lock lock(mutex_);
  const auto found = names_.find(Normal(path));
  if (found == names_.end()) return Failure("open", path, ENOENT);
  return std::make_unique<Handle>(*this, path, found->second, Handle::Mode::kRead);
}

absl::Status FaultyFileSystem::Rename(const Path& from, const Path& to) {
  const std::scoped_lock lock(mutex_);
  const auto found = names_.find(Normal(from));
  if (found == names_.end() || !folders_.contains(Normal(to).parent_path())) return Failure("rename", from, ENOENT);
  RETURN_IF_ERROR(CountChange("rename", from));
  ChangeName({.removed = found->first, .added = Normal(to), .content = found->second});
  return absl::OkStatus();
}

absl::Status FaultyFileSystem::Remove(const Path& path) {
  const auto inside = List(path);
  const bool is_folder = inside.ok();
  if (is_folder && !inside->empty()) return Failure("remove", path, ENOTEMPTY);
  const std::scoped_lock lock(mutex_);
  if (!is_folder && !names_.contains(Normal(path))) return Failure("remove", path, ENOENT);
  RETURN_IF_ERROR(CountChange("remove", path));
  if (is_folder) {
    folders_.erase(Normal(path));
  } else {
    ChangeName({.removed = Normal(path)});
  }
  return absl::OkStatus();
}

void FaultyFileSystem::NameChange::ApplyTo(Names& names) const {
  names.erase(removed);
  if (content) names[added] = content;
}

absl::Status FaultyFileSystem::CountChange(std::string_view action, const Path& path) {
  if (changes_left_ == 0) return Failure(action, path, EIO);
  if (changes_left_) --*changes_left_;
  return absl::OkStatus();
}

void FaultyFileSystem::ChangeName(NameChange change) {
  change.ApplyTo(names_);
  unsynced_names_.push_back(std::move(change));
}

void FaultyFileSystem::LoseUnsynced(Content& content) {
  std::string& bytes = content.bytes;
  for (const auto& [from, to] : std::exchange(content.dropped, {})) Zero(bytes, from, to);
  // Half the time the new length reached the disk; otherwise the file ends anywhere in its unsynced part.
  if (Below(2) == 0) bytes.resize(content.synced + Below(bytes.size() - content.synced + 1));
  // Long tails must also survive whole now and then, so each cut has its own rate of damage.
  const std::uint64_t damaged_in_four = Below(5);
  for (std::size_t from = content.synced; from < bytes.size();) {
    const std::size_t to = std::min(bytes.size(), (from / kSectorBytes + 1) * kSectorBytes);
    if (Below(4) < damaged_in_four) {
      const bool torn = Below(2) == 0;
      Zero(bytes, torn ? from + Below(to - from) : from, to);
    }
    from = to;
  }
  content.synced = bytes.size();
}

std::uint64_t FaultyFileSystem::TotalSize() const {
  std::uint64_t total = 0;
  for (const auto& [path, content] : names_) total += content->bytes.size();
  return total;
}

}  // namespace oncelog::testing
