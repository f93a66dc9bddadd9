#include "stream/embedded_store.h"

#include <mutex>
#include <optional>
#include <ranges>

#include "base/bytes.h"
#include "kv/database.h"
#include "stream/embedded_data_files.h"

namespace oncelog::stream::embedded {
namespace {

// A data file costs a commit one more sync, which only that many bytes repay.
constexpr std::size_t kBulkBytesMin = 32 * kKiB;
constexpr std::size_t kBulkValueBytesMin = 1 * kKiB;

// The tables after those of Table.
constexpr int kLocations = 3;  // Of the timed chunks that are in data files, under their keys.
constexpr int kBytesInUse = 4;

int NumberOf(Table table) { return std::to_underlying(table); }

bool MayBeBulk(const Change& change) {
  return change.kind == Change::Kind::kPut && change.table == Table::kTimedChunks &&
         change.value.size() >= kBulkValueBytesMin;
}

template <class T>
absl::StatusOr<T> Fixed(std::string_view bytes) {
  T value{};
  if (!TakeFixed(bytes, value)) return absl::DataLossError("the embedded log's list of data files is damaged");
  return value;
}

kv::Options DatabaseOptions(bool read_only) {
  constexpr auto kChunks = kv::TableOptions::Use::kLargeValues;
  return {.label = "embedded log",
          .tables = {{.write_buffer_bytes = 4 * kMiB},
                     {.name = "timed", .use = kChunks, .write_buffer_bytes = 8 * kMiB},
                     {.name = "trimmed", .use = kChunks, .write_buffer_bytes = 8 * kMiB},
                     {.name = "locations", .write_buffer_bytes = 4 * kMiB},
                     {.name = "files", .write_buffer_bytes = 4 * kMiB}},
          .cache_bytes = 8 * kMiB,
          .durable = true,
          .read_only = read_only};
}

class RocksStore final : public Store {
 public:
  absl::Status Load(const Path& folder, bool read_only) {
    if (!read_only) {
      RETURN_IF_ERROR(FileSystem::Real().MakeFolder(folder));
      ASSIGN_OR_RETURN(lock_, FileSystem::Real().LockFolder(folder));
    }
    ASSIGN_OR_RETURN(db_, kv::Open(folder, DatabaseOptions(read_only)));
    DataFiles::BytesInUse in_use;
    RETURN_IF_ERROR(ScanRows(kBytesInUse, {}, [&](auto key, auto value) -> absl::Status {
      ASSIGN_OR_RETURN(const auto id, Fixed<std::uint64_t>(key));
      ASSIGN_OR_RETURN(in_use[id], Fixed<std::uint64_t>(value));
      return absl::OkStatus();
    }));
    data_.emplace(folder, std::move(in_use));
    return read_only ? absl::OkStatus() : data_->RemoveUnused();
  }

  absl::Status Write(std::vector<Change>& changes) override {
    const std::scoped_lock lock(mutex_);
    RETURN_IF_ERROR(failure_);
    return failure_ = WriteBatch(changes);
  }

  absl::StatusOr<Bytes> Get(Table table, std::string_view key) override {
    if (table != Table::kTimedChunks) return GetRow(NumberOf(table), key);
    const absl::StatusOr<Bytes> row = GetRow(kLocations, key);
    if (absl::IsNotFound(row.status())) return GetRow(NumberOf(table), key);
    RETURN_IF_ERROR(row.status());
    ASSIGN_OR_RETURN(const auto location, Fixed<Location>(**row));
    absl::StatusOr<Bytes> value = data_->Read(location);
    // It may have been deleted meanwhile.
    if (!value.ok()) RETURN_IF_ERROR(GetRow(kLocations, key).status());
    return value;
  }

  absl::Status ScanMeta(const VisitRow& visit) override { return ScanRows(NumberOf(Table::kMeta), {}, visit); }

  absl::Status Reclaim(std::span<const Change> changes) override {
    std::unique_lock lock(mutex_);
    RETURN_IF_ERROR(failure_);  // What a failed write released may still be listed.
    DataFiles::Garbage garbage = data_->TakeGarbage();
    lock.unlock();
    RETURN_IF_ERROR(data_->Free(std::move(garbage)));
    // The write-ahead log holds chunks too, until every table has flushed.
    RETURN_IF_ERROR(db_->Flush());
    for (const Change& change : changes) {
      if (change.kind != Change::Kind::kDeleteUpTo || change.table == Table::kMeta) continue;
      RETURN_IF_ERROR(db_->Compact(NumberOf(change.table), {.from = change.key, .before = change.value}));
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Bytes> GetRow(int table, std::string_view key) {
    ASSIGN_OR_RETURN(std::string value, db_->Get(table, key));
    return Share(std::move(value));
  }

  absl::Status ScanRows(int table, kv::Database::Range range, const VisitRow& visit) {
    absl::Status visited;
    RETURN_IF_ERROR(db_->Scan(table, range, [&](auto key, auto value) { return (visited = visit(key, value)).ok(); }));
    return visited;
  }

  absl::Status WriteBatch(std::vector<Change>& changes) {
    std::size_t bulk_bytes = 0;
    for (const Change& change : changes) bulk_bytes += MayBeBulk(change) ? change.value.size() : 0;
    const std::unique_ptr<kv::Batch> batch = db_->NewBatch();
    std::vector<Change*> bulk;
    for (Change& change : changes) {
      if (bulk_bytes >= kBulkBytesMin && MayBeBulk(change)) {
        bulk.push_back(&change);
      } else {
        RETURN_IF_ERROR(Add(*batch, change));
      }
    }
    if (!bulk.empty()) RETURN_IF_ERROR(AddBulk(*batch, bulk));
    for (const auto& [id, bytes] : data_->TakeChanges()) {
      RETURN_IF_ERROR(bytes > 0 ? batch->Put(kBytesInUse, BytesOf(id), BytesOf(bytes))
                                : batch->Delete(kBytesInUse, BytesOf(id)));
    }
    return batch->Write();
  }

  // The bytes are durable before the batch that names them.
  absl::Status AddBulk(kv::Batch& batch, std::span<Change* const> changes) {
    std::vector<Bytes> values;
    for (Change* change : changes) values.push_back(Share(std::move(change->value)));
    ASSIGN_OR_RETURN(const std::vector<Location> locations, data_->Add(values));
    for (const auto [change, location] : std::views::zip(changes, locations)) {
      RETURN_IF_ERROR(batch.Put(kLocations, change->key, BytesOf(location)));
    }
    return absl::OkStatus();
  }

  absl::Status Add(kv::Batch& batch, const Change& change) {
    if (change.kind == Change::Kind::kPut) return batch.Put(NumberOf(change.table), change.key, change.value);
    if (change.kind == Change::Kind::kDelete) return batch.Delete(NumberOf(change.table), change.key);
    if (change.table == Table::kTimedChunks) {
      RETURN_IF_ERROR(
          ScanRows(kLocations, {.from = change.key, .before = change.value}, [&](auto, auto row) -> absl::Status {
            ASSIGN_OR_RETURN(const auto location, Fixed<Location>(row));
            data_->Release(location);
            return absl::OkStatus();
          }));
      RETURN_IF_ERROR(batch.DeleteRange(kLocations, change.key, change.value));
    }
    return batch.DeleteRange(NumberOf(change.table), change.key, change.value);
  }

  std::mutex mutex_;
  absl::Status failure_;
  std::optional<DataFiles> data_;
  std::unique_ptr<File> lock_;
  std::unique_ptr<kv::Database> db_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const Path& folder, bool read_only) {
  auto store = std::make_unique<RocksStore>();
  RETURN_IF_ERROR(store->Load(folder, read_only));
  return store;
}

}  // namespace oncelog::stream::embedded
