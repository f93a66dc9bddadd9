// The place of an archive: a folder, or a prefix on S3.
#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_system.h"
#include "config/archive.h"

namespace oncelog::archive {

// Names are relative to the root, with slashes. Folders come into being as needed. For one thread.
class Store {
 public:
  static constexpr std::size_t kWhole = std::numeric_limits<std::size_t>::max();

  virtual ~Store() = default;

  // The same for every spelling of the place. It ends with a slash.
  virtual const std::string& location() const = 0;

  // Readers may see a part of the file, also after a failure.
  virtual absl::Status Put(const std::string& name, std::string_view bytes) = 0;
  // Readers see the old content or the new. A crash may leave a file in the folder `drafts`.
  virtual absl::Status Replace(const std::string& name, std::string_view bytes, const std::string& drafts) = 0;
  // Makes `to` appear whole. AlreadyExists if it is there, and otherwise NotFound if `from` is not. Two callers that
  // race can both succeed. After a crash both names may exist.
  virtual absl::Status Move(const std::string& from, const std::string& to) = 0;
  // What Put and Move have done, or found done, then survives a power cut.
  virtual absl::Status Sync() = 0;

  // At most so many bytes, from the file's end. NotFound if there is no such file.
  virtual absl::StatusOr<std::string> Get(const std::string& name, std::size_t last_bytes) = 0;
  // The names in a folder, in no order. None if it does not exist.
  virtual absl::StatusOr<std::vector<std::string>> List(const std::string& folder) = 0;

  // For both, it is no error if there is nothing to remove.
  virtual absl::Status Remove(const std::string& name) = 0;
  virtual absl::Status RemoveTree(const std::string& folder) = 0;

  // Keeps others from locking the place while this object lives, provided that it is called every few minutes.
  // FailedPrecondition if another has it.
  virtual absl::Status Lock() = 0;
};

// `uri` is as `archive.uri`. Nothing is created yet.
absl::StatusOr<std::unique_ptr<Store>> OpenStore(const std::string& uri, const config::S3& s3,
                                                 FileSystem& files = FileSystem::Real());

}  // namespace oncelog::archive
