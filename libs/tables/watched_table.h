#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "base/clock.h"
#include "tables/table.h"

namespace oncelog::tables {

// A table that follows its file. It has no thread: a reader now and then looks whether the file has changed. A version
// that cannot be used leaves the one before in place, with a warning and a metric. Thread-safe.
class WatchedTable {
 public:
  using Read = std::function<LoadedTable(std::string_view bytes)>;

  // A changed file is read once it has been left alone for this long.
  static constexpr Duration kRest = 2s;

  // Errors name the file.
  static absl::StatusOr<std::shared_ptr<WatchedTable>> Open(std::string path, Read read, std::string flow);

  WatchedTable(std::string path, Read read, std::string flow)
      : path_(std::move(path)), read_(std::move(read)), flow_(std::move(flow)) {}

  std::shared_ptr<const Table> Current();

 private:
  // What tells one version of the file from another. All zero if there is no file.
  struct Version {
    std::uint64_t inode = 0;
    std::int64_t size = 0;
    WallTime changed;
    bool operator==(const Version&) const = default;
  };

  Version Look() const;
  absl::Status Load(const Version& version);
  void Refresh();
  void Publish(bool valid) const;

  const std::string path_;
  const Read read_;
  const std::string flow_;
  std::mutex mutex_;  // Held while loading, so that all tasks change over together.
  std::shared_ptr<const Table> table_;
  Version tried_;
  SteadyTime next_look_;
};

}  // namespace oncelog::tables
