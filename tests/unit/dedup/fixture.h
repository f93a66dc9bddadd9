#pragma once

#include <algorithm>
#include <random>

#include "dedup/store.h"
#include "support/checks.h"
#include "support/faulty_file_system.h"

namespace oncelog::dedup {

using Keys = std::vector<event::Fingerprint>;
using testing::Must;

// A store on a faulty disk, with small flushes and merges in the foreground.
struct Fixture {
  explicit Fixture(std::uint64_t seed = 1) : random(seed), disk(seed) {}

  absl::Status Reopen() {
    store.reset();
    ASSIGN_OR_RETURN(store, Store::Open(disk, options));
    return absl::OkStatus();
  }

  Keys NewKeys(std::size_t count) {
    Keys keys(count);
    for (auto& key : keys) key = {.high = random(), .low = random()};
    return keys;
  }

  std::size_t CountFresh(const Keys& keys) const {
    std::vector<bool> fresh;
    Must(store->Admit(keys, fresh));
    return std::ranges::count(fresh, true);
  }

  // Flushes `count` new keys, which take one changelog offset each.
  Keys AddRun(std::size_t count, Stamp stamp = {}) {
    Keys keys = NewKeys(count);
    store->Remember(keys);
    store->Date(stamp);
    Must(store->Flush(changelog_end += static_cast<std::int64_t>(count)));
    return keys;
  }

  Keys AddRuns(int runs, std::size_t count, Stamp stamp = {}) {
    Keys all;
    for (int run = 0; run < runs; ++run) std::ranges::copy(AddRun(count, stamp), std::back_inserter(all));
    return all;
  }

  std::vector<Path> FilesEndingIn(std::string_view ending) {
    std::vector<Path> paths;
    for (const std::string& name : Must(disk.List(options.folder))) {
      if (name.ends_with(ending)) paths.push_back(options.folder / name);
    }
    return paths;
  }

  std::size_t RunCount() { return FilesEndingIn(".keys").size(); }

  std::mt19937_64 random;
  testing::FaultyFileSystem disk;
  StoreOptions options{
      .folder = "/data/dedup", .identity = 7, .generation = 1h, .recent_max = 100, .merge_in_background = false};
  std::unique_ptr<Store> store;
  std::int64_t changelog_end = 0;
};

struct OpenFixture : Fixture {
  OpenFixture() { Must(Reopen()); }
};

}  // namespace oncelog::dedup
