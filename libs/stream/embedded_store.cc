#include "stream/embedded_store.h"

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/table.h>

#include <mutex>
#include <optional>
#include <ranges>

#include "base/bytes.h"
#include "stream/embedded_data_files.h"

namespace oncelog::stream::embedded {
namespace {

// A data file costs a commit one more sync, which only that many bytes repay.
constexpr std::size_t kBulkBytesMin = 32 * kKiB;
constexpr std::size_t kBulkValueBytesMin = 1 * kKiB;

// The column families after those of Table.
constexpr std::size_t kLocations = 3;  // Of the timed chunks that are in data files, under their keys.
constexpr std::size_t kBytesInUse = 4;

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

absl::Status ToStatus(const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  const std::string message = "embedded log: " + status.ToString();
  if (status.IsCorruption()) return absl::DataLossError(message);
  return status.IsNotFound() ? absl::NotFoundError(message) : absl::UnavailableError(message);
}

std::vector<rocksdb::ColumnFamilyDescriptor> Tables() {
  rocksdb::BlockBasedTableOptions blocks;
  blocks.block_cache = rocksdb::NewLRUCache(8 * kMiB);
  blocks.cache_index_and_filter_blocks = true;
  rocksdb::ColumnFamilyOptions meta;
  meta.table_factory.reset(rocksdb::NewBlockBasedTableFactory(blocks));
  meta.write_buffer_size = 4 * kMiB;
  meta.compression = rocksdb::kNoCompression;
  // The chunks that stay in RocksDB go to blob files, which compaction does not rewrite.
  rocksdb::ColumnFamilyOptions chunks = meta;
  chunks.write_buffer_size = 8 * kMiB;
  chunks.enable_blob_files = true;
  chunks.min_blob_size = 256;
  // Otherwise the chunks kept for one stalled stage would hold every file that they share with others.
  chunks.enable_blob_garbage_collection = true;
  chunks.blob_garbage_collection_age_cutoff = 0.02;
  return {{rocksdb::kDefaultColumnFamilyName, meta},
          {"timed", chunks},
          {"trimmed", chunks},
          {"locations", meta},
          {"files", meta}};
}

class RocksStore final : public Store {
 public:
  RocksStore() = default;
  RocksStore(const RocksStore&) = delete;
  RocksStore& operator=(const RocksStore&) = delete;
  ~RocksStore() override {
    for (rocksdb::ColumnFamilyHandle* table : tables_) db_->DestroyColumnFamilyHandle(table).PermitUncheckedError();
  }

  absl::Status Load(const Path& folder, bool read_only) {
    RETURN_IF_ERROR(OpenDatabase(folder, read_only));
    DataFiles::BytesInUse in_use;
    RETURN_IF_ERROR(ScanRows(tables_[kBytesInUse], {}, {}, [&](auto key, auto value) -> absl::Status {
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
    if (table != Table::kTimedChunks) return GetRow(Handle(table), key);
    const absl::StatusOr<Bytes> row = GetRow(tables_[kLocations], key);
    if (absl::IsNotFound(row.status())) return GetRow(Handle(table), key);
    RETURN_IF_ERROR(row.status());
    ASSIGN_OR_RETURN(const auto location, Fixed<Location>(**row));
    absl::StatusOr<Bytes> value = data_->Read(location);
    // It may have been deleted meanwhile.
    if (!value.ok()) RETURN_IF_ERROR(GetRow(tables_[kLocations], key).status());
    return value;
  }

  absl::Status ScanMeta(const VisitRow& visit) override { return ScanRows(Handle(Table::kMeta), {}, {}, visit); }

  absl::Status Reclaim(std::span<const Change> changes) override {
    std::unique_lock lock(mutex_);
    RETURN_IF_ERROR(failure_);  // What a failed write released may still be listed.
    DataFiles::Garbage garbage = data_->TakeGarbage();
    lock.unlock();
    RETURN_IF_ERROR(data_->Free(std::move(garbage)));
    // The write-ahead log holds chunks too, until every table has flushed.
    RETURN_IF_ERROR(ToStatus(db_->Flush({}, tables_)));
    for (const Change& change : changes) {
      if (change.kind != Change::Kind::kDeleteUpTo || change.table == Table::kMeta) continue;
      const rocksdb::Slice from(change.key);
      const rocksdb::Slice to(change.value);
      rocksdb::CompactRangeOptions options;
      options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
      RETURN_IF_ERROR(ToStatus(db_->CompactRange(options, Handle(change.table), &from, &to)));
    }
    return absl::OkStatus();
  }

 private:
  rocksdb::ColumnFamilyHandle* Handle(Table table) const { return tables_[std::to_underlying(table)]; }

  absl::Status OpenDatabase(const Path& folder, bool read_only) {
    rocksdb::DBOptions options;
    options.create_if_missing = true;
    options.create_missing_column_families = true;
    options.max_total_wal_size = 128 * kMiB;
    options.bytes_per_sync = 512 * kKiB;  // One large flush would hold up the syncs of the disk log.
    options.max_open_files = 512;
    options.info_log_level = rocksdb::WARN_LEVEL;
    options.keep_log_file_num = 2;
    options.stats_dump_period_sec = 0;
    // The default would drop, in silence, every synced write that follows a damaged one.
    options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
    if (read_only) return ToStatus(rocksdb::DB::OpenForReadOnly(options, folder, Tables(), &tables_, &db_));
    RETURN_IF_ERROR(FileSystem::Real().MakeFolder(folder));
    ASSIGN_OR_RETURN(lock_, FileSystem::Real().LockFolder(folder));
    return ToStatus(rocksdb::DB::Open(options, folder, Tables(), &tables_, &db_));
  }

  absl::StatusOr<Bytes> GetRow(rocksdb::ColumnFamilyHandle* table, std::string_view key) {
    std::string value;
    RETURN_IF_ERROR(ToStatus(db_->Get({}, table, key, &value)));
    return Share(std::move(value));
  }

  // With no `to`, up to the table's end.
  absl::Status ScanRows(rocksdb::ColumnFamilyHandle* table, std::string_view from, rocksdb::Slice to,
                        const VisitRow& visit) {
    rocksdb::ReadOptions options;
    if (!to.empty()) options.iterate_upper_bound = &to;
    const std::unique_ptr<rocksdb::Iterator> row(db_->NewIterator(options, table));
    for (row->Seek(from); row->Valid(); row->Next()) {
      RETURN_IF_ERROR(visit(row->key().ToStringView(), row->value().ToStringView()));
    }
    return ToStatus(row->status());
  }

  absl::Status WriteBatch(std::vector<Change>& changes) {
    std::size_t bulk_bytes = 0;
    for (const Change& change : changes) bulk_bytes += MayBeBulk(change) ? change.value.size() : 0;
    rocksdb::WriteBatch batch;
    std::vector<Change*> bulk;
    for (Change& change : changes) {
      if (bulk_bytes >= kBulkBytesMin && MayBeBulk(change)) {
        bulk.push_back(&change);
      } else {
        RETURN_IF_ERROR(Add(batch, change));
      }
    }
    if (!bulk.empty()) RETURN_IF_ERROR(AddBulk(batch, bulk));
    for (const auto& [id, bytes] : data_->TakeChanges()) {
      RETURN_IF_ERROR(ToStatus(bytes > 0 ? batch.Put(tables_[kBytesInUse], BytesOf(id), BytesOf(bytes))
                                         : batch.Delete(tables_[kBytesInUse], BytesOf(id))));
    }
    rocksdb::WriteOptions synced;
    synced.sync = true;
    return ToStatus(db_->Write(synced, &batch));
  }

  // The bytes are durable before the batch that names them.
  absl::Status AddBulk(rocksdb::WriteBatch& batch, std::span<Change* const> changes) {
    std::vector<Bytes> values;
    for (Change* change : changes) values.push_back(Share(std::move(change->value)));
    ASSIGN_OR_RETURN(const std::vector<Location> locations, data_->Add(values));
    for (const auto [change, location] : std::views::zip(changes, locations)) {
      RETURN_IF_ERROR(ToStatus(batch.Put(tables_[kLocations], change->key, BytesOf(location))));
    }
    return absl::OkStatus();
  }

  absl::Status Add(rocksdb::WriteBatch& batch, const Change& change) {
    if (change.kind == Change::Kind::kPut) return ToStatus(batch.Put(Handle(change.table), change.key, change.value));
    if (change.kind == Change::Kind::kDelete) return ToStatus(batch.Delete(Handle(change.table), change.key));
    if (change.table == Table::kTimedChunks) {
      RETURN_IF_ERROR(ScanRows(tables_[kLocations], change.key, change.value, [&](auto, auto row) -> absl::Status {
        ASSIGN_OR_RETURN(const auto location, Fixed<Location>(row));
        data_->Release(location);
        return absl::OkStatus();
      }));
      RETURN_IF_ERROR(ToStatus(batch.DeleteRange(tables_[kLocations], change.key, change.value)));
    }
    return ToStatus(batch.DeleteRange(Handle(change.table), change.key, change.value));
  }

  std::mutex mutex_;
  absl::Status failure_;
  std::optional<DataFiles> data_;
  std::unique_ptr<File> lock_;
  std::unique_ptr<rocksdb::DB> db_;
  std::vector<rocksdb::ColumnFamilyHandle*> tables_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const Path& folder, bool read_only) {
  auto store = std::make_unique<RocksStore>();
  RETURN_IF_ERROR(store->Load(folder, read_only));
  return store;
}

}  // namespace oncelog::stream::embedded
