// What the embedded log knows of its streams, in memory and as keys in the store. Layout: docs/formats.md.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "stream/embedded.h"
#include "stream/embedded_store.h"

namespace oncelog::stream::embedded {

// In chunk numbers. In a kLatestPerKey stream each record takes a number of its own.
struct Extent {
  std::int64_t oldest = 0;
  std::int64_t end = 0;
  std::uint64_t bytes_written = 0;
};

struct KeyedRecord {
  std::string key;
  std::string value;
};

struct PartitionState {
  Partition partition;
  Spec spec;
  Extent extent;
  bool removed = false;
  std::map<std::int64_t, KeyedRecord> latest;  // kLatestPerKey only, by number.
  std::map<std::string, std::int64_t> number_of_key;
  std::set<std::condition_variable*> waiters;

  void SetLatest(std::int64_t number, KeyedRecord record);
};

// Changing anything takes `write_mutex`, then `mutex` once the store has the change. Either is enough for reading.
struct State {
  static absl::StatusOr<std::unique_ptr<State>> Load(EmbeddedOptions options);

  // Needs one of the mutexes.
  absl::StatusOr<std::shared_ptr<PartitionState>> Find(const Partition& partition) const;
  // Or adds partitions to it.
  void AddStream(const Spec& spec);
  // How long the log has been open, over all its lives. Chunks age by this, so no jump of the clock expires them.
  Duration Uptime() const { return uptime_at_open + (options.clock->Steady() - opened_at); }
  // Needs `write_mutex`.
  absl::Status Write(std::vector<Change>& changes) const;

  EmbeddedOptions options;
  std::unique_ptr<Store> store;
  Duration uptime_at_open{};
  SteadyTime opened_at;

  std::mutex write_mutex;
  std::map<std::string, std::uint64_t> epochs;          // By writer id.
  std::map<std::string, std::vector<Position>> unread;  // By writer id.

  std::mutex mutex;
  std::map<Partition, std::shared_ptr<PartitionState>> partitions;
};

Change PutStream(const Spec& spec);
Change PutExtent(const Partition& partition, const Extent& extent);
Change PutLatest(const Partition& partition, std::int64_t number, const KeyedRecord& record);
Change PutUnread(const std::string& writer, const std::vector<Position>& positions);
Change PutChunk(const PartitionState& partition, std::int64_t number, std::string chunk);
Change DeleteChunks(const PartitionState& partition, std::int64_t from, std::int64_t to);
Change DeleteStreamMeta(const std::string& stream);
absl::StatusOr<Bytes> GetChunk(Store& store, const PartitionState& partition, std::int64_t number);

std::unique_ptr<Reader> MakeReader(State& state);

}  // namespace oncelog::stream::embedded
