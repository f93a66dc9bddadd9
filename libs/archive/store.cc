#include "archive/store.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "archive/arrow_module.h"
#include "base/module.h"

namespace oncelog::archive {
namespace {

class FolderStore final : public Store {
 public:
  FolderStore(FileSystem& files, const Path& root) : files_(files), root_(root / "") {}

  const std::string& location() const override { return root_.native(); }

  absl::Status Put(const std::string& name, std::string_view bytes) override {
    const Path path = root_ / name;
    RETURN_IF_ERROR(files_.MakeFolder(path.parent_path()));
    ASSIGN_OR_RETURN(const auto file, files_.Create(path));
    // Other programs read the table. Some mounts have no modes to set.
    std::error_code ignored;
    std::filesystem::permissions(path, std::filesystem::perms::group_read, std::filesystem::perm_options::add, ignored);
    unsynced_folders_.insert(path.parent_path());
    RETURN_IF_ERROR(file->Append({&bytes, 1}));
    return file->Sync();
  }

  absl::Status Replace(const std::string& name, std::string_view bytes, const std::string& drafts) override {
    const std::string draft = absl::StrCat(drafts, "/draft-", absl::Hex(RandomId()));
    RETURN_IF_ERROR(Put(draft, bytes));
    unsynced_folders_.insert((root_ / name).parent_path());
    RETURN_IF_ERROR(files_.Rename(root_ / draft, root_ / name));
    return Sync();
  }

  absl::Status Move(const std::string& from, const std::string& to) override {
    const Path target = root_ / to;
    absl::Status found = files_.Open(target).status();
    if (!found.ok() && !absl::IsNotFound(found)) return found;
    unsynced_folders_.insert(target.parent_path());
    if (found.ok()) return absl::AlreadyExistsError(absl::StrCat(target.native(), " exists"));
    RETURN_IF_ERROR(files_.MakeFolder(target.parent_path()));
    return files_.Rename(root_ / from, target);
  }

  absl::Status Sync() override {
    for (const Path& folder : std::exchange(unsynced_folders_, {})) RETURN_IF_ERROR(files_.SyncFolder(folder));
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> Get(const std::string& name, std::size_t last_bytes) override {
    ASSIGN_OR_RETURN(const auto file, files_.Open(root_ / name));
    ASSIGN_OR_RETURN(const std::uint64_t size, file->Size());
    std::string bytes(std::min(size, last_bytes), '\0');
    ASSIGN_OR_RETURN(const std::size_t read, file->ReadAt(size - bytes.size(), bytes));
    bytes.resize(read);
    return bytes;
  }

  absl::StatusOr<std::vector<std::string>> List(const std::string& folder) override {
    auto names = files_.List(root_ / folder);
    if (absl::IsNotFound(names.status())) return std::vector<std::string>();
    return names;
  }

  absl::Status Remove(const std::string& name) override {
    const absl::Status status = files_.Remove(root_ / name);
    return absl::IsNotFound(status) ? absl::OkStatus() : status;
  }

  absl::Status RemoveTree(const std::string& folder) override {
    std::error_code error;
    std::filesystem::remove_all(root_ / folder, error);
    return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot remove ", location(), folder));
  }

  absl::Status Lock() override {
    if (lock_) return absl::OkStatus();
    RETURN_IF_ERROR(files_.MakeFolder(root_));
    auto lock = files_.LockFolder(root_);
    if (absl::IsFailedPrecondition(lock.status())) {
      return absl::FailedPreconditionError(absl::StrCat("another process is writing to ", location()));
    }
    ASSIGN_OR_RETURN(lock_, std::move(lock));
    return absl::OkStatus();
  }

 private:
  FileSystem& files_;
  const Path root_;
  std::set<Path> unsynced_folders_;
  std::unique_ptr<File> lock_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenStore(const std::string& uri, const config::S3& s3, FileSystem& files) {
  if (uri.starts_with(config::kS3Scheme))
    return Module<ArrowModule>().open_s3(uri.substr(config::kS3Scheme.size()), s3);
  std::error_code error;
  Path root = std::filesystem::absolute(uri, error);
  if (!error) root = std::filesystem::weakly_canonical(root, error);
  if (error) return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot find ", uri));
  return std::make_unique<FolderStore>(files, root);
}

}  // namespace oncelog::archive
