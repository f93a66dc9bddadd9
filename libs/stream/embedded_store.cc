#include "stream/embedded_store.h"

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/table.h>

#include "base/bytes.h"

namespace oncelog::stream::embedded {
namespace {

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
  // Chunks go to blob files, which compaction does not rewrite.
  rocksdb::ColumnFamilyOptions chunks = meta;
  chunks.write_buffer_size = 16 * kMiB;
  chunks.enable_blob_files = true;
  chunks.min_blob_size = 256;
  // Otherwise the chunks kept for one stalled stage would hold every file that they share with others.
  chunks.enable_blob_garbage_collection = true;
  chunks.blob_garbage_collection_age_cutoff = 0.02;
  return {{rocksdb::kDefaultColumnFamilyName, meta}, {"timed", chunks}, {"trimmed", chunks}};
}

class RocksStore final : public Store {
 public:
  RocksStore() = default;
  RocksStore(const RocksStore&) = delete;
  RocksStore& operator=(const RocksStore&) = delete;
  ~RocksStore() override {
    for (rocksdb::ColumnFamilyHandle* table : tables_) db_->DestroyColumnFamilyHandle(table).PermitUncheckedError();
  }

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

  absl::Status Write(const std::vector<Change>& changes) override {
    std::size_t bytes = 0;
    for (const Change& change : changes) bytes += change.key.size() + change.value.size() + 16;
    rocksdb::WriteBatch batch(bytes + 16);
    for (const Change& change : changes) RETURN_IF_ERROR(ToStatus(Add(batch, change)));
    rocksdb::WriteOptions synced;
    synced.sync = true;
    return ToStatus(db_->Write(synced, &batch));
  }

  absl::StatusOr<std::string> Get(Table table, std::string_view key) override {
    std::string value;
    RETURN_IF_ERROR(ToStatus(db_->Get({}, Handle(table), key, &value)));
    return value;
  }

  absl::Status ScanMeta(const std::function<absl::Status(std::string_view, std::string_view)>& visit) override {
    const std::unique_ptr<rocksdb::Iterator> row(db_->NewIterator({}, Handle(Table::kMeta)));
    for (row->SeekToFirst(); row->Valid(); row->Next()) {
      RETURN_IF_ERROR(visit(row->key().ToStringView(), row->value().ToStringView()));
    }
    return ToStatus(row->status());
  }

  absl::Status Reclaim(const Change& deletion) override {
    // The write-ahead log holds the chunks too, until every table has flushed.
    RETURN_IF_ERROR(ToStatus(db_->Flush({}, tables_)));
    const rocksdb::Slice from(deletion.key);
    const rocksdb::Slice to(deletion.value);
    rocksdb::CompactRangeOptions options;
    options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
    return ToStatus(db_->CompactRange(options, Handle(deletion.table), &from, &to));
  }

 private:
  rocksdb::ColumnFamilyHandle* Handle(Table table) const { return tables_[std::to_underlying(table)]; }

  rocksdb::Status Add(rocksdb::WriteBatch& batch, const Change& change) const {
    if (change.kind == Change::Kind::kPut) return batch.Put(Handle(change.table), change.key, change.value);
    if (change.kind == Change::Kind::kDelete) return batch.Delete(Handle(change.table), change.key);
    return batch.DeleteRange(Handle(change.table), change.key, change.value);
  }

  std::unique_ptr<File> lock_;
  std::unique_ptr<rocksdb::DB> db_;
  std::vector<rocksdb::ColumnFamilyHandle*> tables_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const Path& folder, bool read_only) {
  auto store = std::make_unique<RocksStore>();
  RETURN_IF_ERROR(store->OpenDatabase(folder, read_only));
  return store;
}

}  // namespace oncelog::stream::embedded
