#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "config/steps.h"
#include "tables/lru_cache.h"
#include "tables/postgres_connection.h"

namespace prometheus {
class Counter;
}  // namespace prometheus

namespace oncelog::tables {

// A PostgreSQL table or view, read by key through a cache. Thread-safe; each thread brings its own connection.
class PostgresTable {
 public:
  struct Row {
    std::string json;  // Empty: the key has no row.
    bool ambiguous = false;
  };
  using Rows = absl::flat_hash_map<std::string_view, Row>;

  PostgresTable(config::step::Lookup settings, const std::string& flow);

  // Fills in the row of each key of `rows`, with one query for those that are not cached.
  //   Unavailable: the database gave no answer, for whatever reason.
  absl::Status Fill(PostgresConnection& connection, Rows& rows);

 private:
  struct Cached {
    Row row;
    SteadyTime expires;
  };

  absl::Status Fetch(PostgresConnection& connection, std::span<const std::string_view> keys, Rows& rows);
  absl::StatusOr<PostgresConnection::Rows> Ask(PostgresConnection& connection, std::span<const std::string_view> keys,
                                               const char* limit);
  void Remember(std::span<const std::string_view> keys, const Rows& rows);

  const config::step::Lookup settings_;
  const std::string sql_;
  prometheus::Counter& queries_;
  prometheus::Counter& misses_;
  std::mutex mutex_;
  LruCache<Cached> cache_;
};

}  // namespace oncelog::tables
