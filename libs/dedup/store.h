#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/clock.h"
#include "base/file_system.h"
#include "event/fingerprint.h"

namespace oncelog::dedup {

// When a set of fingerprints was remembered, by two clocks.
struct Stamp {
  WallTime newest_received;  // The latest `receivedAt` among them.
  Duration uptime{};         // How long the filter task had run, over all its lives. It never goes back.
};

struct StoreOptions {
  Path folder;
  // Names the changelog that this store caches. Files made under another identity are discarded.
  std::uint64_t identity = 0;
  // Fingerprints whose `uptime / generation` differ never share a file, so that whole files expire.
  Duration generation = std::chrono::days(1);
  // For everything in memory. Past it the Bloom filters shrink, and more look-ups go to disk.
  std::uint64_t memory_budget_bytes = 256ULL << 20U;
  // Recent fingerprints stay in memory only, until there are about this many. One more transaction's then still fit a
  // table of 4 MiB.
  std::size_t recent_max = 200'000;
  // Off: files are merged inside Flush, which makes a simulation repeatable.
  bool merge_in_background = true;
};

// An exact set of fingerprints that forgets its oldest generations: a local cache of the filter's changelog.
// For one thread. After any error, destroy it; DataLoss means that it must be opened again with Wipe first.
class Store {
 public:
  // What Expire may drop next: the oldest fingerprints on disk.
  struct Oldest {
    Stamp stamp;                 // The latest of each clock among them.
    std::int64_t changelog_end;  // They are exactly those that the changelog holds before this offset.
  };
  struct Usage {
    std::uint64_t fingerprints = 0;
    std::uint64_t memory_bytes = 0;
    std::uint64_t disk_bytes = 0;
    std::uint64_t disk_lookups = 0;  // Since Open.
  };

  // Makes the folder if need be. DataLoss if its files are damaged. `files` must outlive the store.
  static absl::StatusOr<std::unique_ptr<Store>> Open(FileSystem& files, const StoreOptions& options);
  static absl::Status Wipe(FileSystem& files, const Path& folder);
  virtual ~Store() = default;

  // The files hold the changelog up to here; Remember the rest after Open. Empty for a new store.
  virtual std::optional<std::int64_t> flushed_through() const = 0;

  // Sets `fresh[i]` to whether `fingerprints[i]` is new, and adds those that are, so that of two equal ones only the
  // first is fresh. They reach the disk only in Flush: if their transaction fails, destroy the store.
  virtual absl::Status Admit(std::span<const event::Fingerprint> fingerprints, std::vector<bool>& fresh) = 0;
  // Whether it is in the set. Adds nothing.
  virtual absl::StatusOr<bool> Contains(event::Fingerprint fingerprint) = 0;
  // Adds fingerprints from the changelog, which are known to be new.
  virtual void Remember(std::span<const event::Fingerprint> fingerprints) = 0;
  // Dates everything added since the last call.
  virtual void Date(Stamp stamp) = 0;

  // Whether the recent fingerprints should go to disk now: they are many, or `uptime` is in a later generation.
  virtual bool WantsFlush(Duration uptime) const = 0;
  // Writes them, durably. All must be dated and committed, to the changelog before `changelog_end`.
  virtual absl::Status Flush(std::int64_t changelog_end) = 0;
  // Takes in a finished merge and starts the next that is due. Call it now and then; it is cheap.
  virtual absl::Status Maintain(Duration uptime) = 0;

  virtual std::optional<Oldest> oldest() const = 0;
  // Forgets the files that lie wholly before this changelog offset, and frees their memory and disk.
  virtual absl::Status Expire(std::int64_t changelog_end) = 0;
  // Lowers every `newest_received` that lies after `now`: a clock that jumped ahead must not block expiry.
  virtual void ClampStamps(WallTime now) = 0;

  virtual Usage usage() const = 0;
};

}  // namespace oncelog::dedup
