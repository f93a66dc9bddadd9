#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/write_batch.h>

#include "absl/strings/str_cat.h"
#include "base/bytes.h"
#include "kv/database.h"

namespace oncelog::kv {
namespace {

rocksdb::ColumnFamilyOptions SettingsOf(const TableOptions& table, std::shared_ptr<rocksdb::Cache> cache) {
  rocksdb::ColumnFamilyOptions settings;
  rocksdb::BlockBasedTableOptions blocks;
  blocks.block_cache = std::move(cache);
  settings.write_buffer_size = table.write_buffer_bytes;
  if (table.use == TableOptions::Use::kLookups) {
    blocks.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
    settings.memtable_prefix_bloom_size_ratio = 0.05;
    settings.memtable_whole_key_filtering = true;
    settings.compression = rocksdb::kLZ4Compression;
  } else {
    blocks.cache_index_and_filter_blocks = true;
    settings.compression = rocksdb::kNoCompression;
  }
  if (table.use == TableOptions::Use::kLargeValues) {
    // Compaction does not rewrite blob files.
    settings.enable_blob_files = true;
    settings.min_blob_size = 256;
    // Otherwise a few values that stay would hold every file that they share with others.
    settings.enable_blob_garbage_collection = true;
    settings.blob_garbage_collection_age_cutoff = 0.02;
  }
  settings.table_factory.reset(rocksdb::NewBlockBasedTableFactory(blocks));
  return settings;
}

rocksdb::DBOptions SettingsOf(const Options& options) {
  rocksdb::DBOptions settings;
  settings.create_if_missing = true;
  settings.create_missing_column_families = true;
  settings.max_total_wal_size = 128 * kMiB;
  settings.bytes_per_sync = 512 * kKiB;  // One large flush would hold up the syncs of the disk log.
  settings.max_open_files = options.durable ? 512 : 256;
  settings.info_log_level = rocksdb::WARN_LEVEL;
  settings.keep_log_file_num = 2;
  settings.stats_dump_period_sec = 0;
  settings.allow_fallocate = options.durable;
  // The default would drop, in silence, every synced write that follows a damaged one.
  if (options.durable) settings.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  return settings;
}

class Rocks final : public Database {
 public:
  explicit Rocks(Options options) : options_(std::move(options)) {}
  Rocks(const Rocks&) = delete;
  Rocks& operator=(const Rocks&) = delete;
  ~Rocks() override {
    for (rocksdb::ColumnFamilyHandle* table : tables_) db_->DestroyColumnFamilyHandle(table).PermitUncheckedError();
  }

  absl::Status Load(const Path& folder) {
    const std::shared_ptr<rocksdb::Cache> cache = rocksdb::NewLRUCache(options_.cache_bytes, 0);
    std::vector<rocksdb::ColumnFamilyDescriptor> tables;
    tables.reserve(options_.tables.size());
    for (const TableOptions& table : options_.tables) tables.emplace_back(table.name, SettingsOf(table, cache));
    const rocksdb::DBOptions settings = SettingsOf(options_);
    return Checked(options_.read_only ? rocksdb::DB::OpenForReadOnly(settings, folder, tables, &tables_, &db_)
                                      : rocksdb::DB::Open(settings, folder, tables, &tables_, &db_));
  }

  std::unique_ptr<Batch> NewBatch() override { return std::make_unique<Changes>(*this); }

  absl::StatusOr<std::string> Get(int table, std::string_view key) override {
    std::string value;
    const rocksdb::Status status = db_->Get({}, tables_[table], key, &value);
    if (status.IsNotFound()) return absl::NotFoundError("");  // With no message it allocates nothing.
    RETURN_IF_ERROR(Checked(status));
    return value;
  }

  absl::Status Scan(int table, Range range, const Visit& visit) override {
    const rocksdb::Slice before(range.before);
    rocksdb::ReadOptions reading;
    reading.fill_cache = false;
    if (!before.empty()) reading.iterate_upper_bound = &before;
    const std::unique_ptr<rocksdb::Iterator> row(db_->NewIterator(reading, tables_[table]));
    row->Seek(range.from);
    while (row->Valid() && visit(row->key().ToStringView(), row->value().ToStringView())) row->Next();
    return Checked(row->status());
  }

  absl::Status Flush() override { return Checked(db_->Flush({}, tables_)); }

  absl::Status Compact(int table, Range range) override {
    const rocksdb::Slice from(range.from);
    const rocksdb::Slice before(range.before);
    rocksdb::CompactRangeOptions compacting;
    compacting.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
    return Checked(db_->CompactRange(compacting, tables_[table], &from, before.empty() ? nullptr : &before));
  }

 private:
  class Changes final : public Batch {
   public:
    explicit Changes(Rocks& rocks) : rocks_(rocks) {}

    absl::Status Put(int table, std::string_view key, std::string_view value) override {
      return rocks_.Checked(batch_.Put(rocks_.tables_[table], key, value));
    }
    absl::Status Delete(int table, std::string_view key) override {
      return rocks_.Checked(batch_.Delete(rocks_.tables_[table], key));
    }
    absl::Status DeleteRange(int table, std::string_view from, std::string_view before) override {
      return rocks_.Checked(batch_.DeleteRange(rocks_.tables_[table], from, before));
    }
    absl::Status Write() override {
      rocksdb::WriteOptions writing;
      writing.sync = rocks_.options_.durable;
      // Keys mostly come sorted. The hint does not go with DeleteRange.
      writing.memtable_insert_hint_per_batch = !batch_.HasDeleteRange();
      return rocks_.Checked(rocks_.db_->Write(writing, &batch_));
    }

   private:
    Rocks& rocks_;
    rocksdb::WriteBatch batch_;
  };

  absl::Status Checked(const rocksdb::Status& status) const {
    if (status.ok()) return absl::OkStatus();
    const bool damaged = status.IsCorruption() || (status.IsPathNotFound() && !options_.durable);
    return {damaged ? absl::StatusCode::kDataLoss : absl::StatusCode::kUnavailable,
            absl::StrCat(options_.label, ": ", status.ToString())};
  }

  const Options options_;
  std::unique_ptr<rocksdb::DB> db_;
  std::vector<rocksdb::ColumnFamilyHandle*> tables_;
};

absl::StatusOr<std::unique_ptr<Database>> OpenRocks(const Path& folder, const Options& options) {
  auto rocks = std::make_unique<Rocks>(options);
  RETURN_IF_ERROR(rocks->Load(folder));
  return rocks;
}

void DestroyRocks(const Path& folder) { rocksdb::DestroyDB(folder, {}).PermitUncheckedError(); }

}  // namespace

extern "C" const RocksModule oncelog_kv = {.open = OpenRocks, .destroy = DestroyRocks};

}  // namespace oncelog::kv
