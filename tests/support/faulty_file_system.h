#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <set>

#include "base/file_system.h"

namespace oncelog::testing {

// A disk in memory that misbehaves on request. One seed replays its choices. Thread-safe; it must outlive its files.
class FaultyFileSystem final : public FileSystem {
 public:
  explicit FaultyFileSystem(std::uint64_t seed = 1) : random_(seed) {}

  // Each unsynced 512-byte sector is lost, kept, torn or zeroed, and each unsynced create, rename or remove may be
  // undone. Locks are released, files that were open fail from now on, and faults that are still due are called off.
  void PowerCut();
  // After this many more changes (appends, syncs, creates, renames, removes) every change fails, until PowerCut.
  void HaltAfter(std::uint64_t changes);
  // The next File::Sync fails. The bytes it covered stay readable, but no later sync makes them durable.
  void FailNextSync();
  // The next File::Append writes only a part, then fails.
  void FailNextWrite();
  // An append that takes the files past this total writes what fits, then fails with ResourceExhausted.
  void SetCapacity(std::uint64_t bytes);
  // Durable damage: flips one bit of the byte at `offset`.
  void FlipBit(const Path& path, std::uint64_t offset);
  void Truncate(const Path& path, std::uint64_t size);
  std::uint64_t used_bytes() const;

  absl::Status MakeFolder(const Path& folder) override;
  absl::StatusOr<std::unique_ptr<File>> LockFolder(const Path& folder) override;
  absl::Status SyncFolder(const Path& folder) override;
  absl::StatusOr<std::vector<std::string>> List(const Path& folder) override;
  absl::StatusOr<std::unique_ptr<File>> Create(const Path& path) override;
  absl::StatusOr<std::unique_ptr<File>> Open(const Path& path) override;
  absl::Status Rename(const Path& from, const Path& to) override;
  absl::Status Remove(const Path& path) override;

 private:
  class Handle;
  struct Content {
    std::string bytes;
    std::size_t synced = 0;
    std::vector<std::pair<std::size_t, std::size_t>> dropped;  // From and to: what failed syncs covered.
  };
  using Names = std::map<Path, std::shared_ptr<Content>>;
  // Takes one name away, gives one, or both at once.
  struct NameChange {
    Path removed;
    Path added;
    std::shared_ptr<Content> content;

    void ApplyTo(Names& names) const;
  };

  // These need `mutex_` held.
  absl::Status CountChange(std::string_view action, const Path& path);
  void ChangeName(NameChange change);
  void LoseUnsynced(Content& content);
  std::uint64_t TotalSize() const;
  std::uint64_t Below(std::uint64_t limit) { return random_() % limit; }

  mutable std::mutex mutex_;
  std::mt19937_64 random_;
  std::set<Path> folders_;
  Names names_;
  Names durable_names_;
  std::vector<NameChange> unsynced_names_;
  std::map<Path, std::weak_ptr<Content>> locks_;
  std::uint64_t boot_ = 0;
  std::uint64_t capacity_ = UINT64_MAX;
  std::optional<std::uint64_t> changes_left_;
  bool fail_next_sync_ = false;
  bool fail_next_write_ = false;
};

}  // namespace oncelog::testing
