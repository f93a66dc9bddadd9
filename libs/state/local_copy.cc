#include "state/local_copy.h"

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/write_batch.h>

#include "absl/strings/str_cat.h"

namespace oncelog::state {
namespace {

// Under the empty key.
struct Stamp {
  std::uint64_t format = 1;
  std::uint64_t life = 0;
  std::uint64_t records = 0;
};

rocksdb::Options OptionsWithin(std::size_t memory_bytes) {
  rocksdb::BlockBasedTableOptions blocks;
  blocks.block_cache = rocksdb::NewLRUCache(memory_bytes / 2, 0);
  blocks.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  rocksdb::Options options;
  options.create_if_missing = true;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(blocks));
  options.write_buffer_size = memory_bytes / 4;
  options.memtable_prefix_bloom_size_ratio = 0.05;
  options.memtable_whole_key_filtering = true;
  options.compression = rocksdb::kLZ4Compression;
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.keep_log_file_num = 2;
  options.max_open_files = 256;
  options.allow_fallocate = false;
  return options;
}

}  // namespace

absl::Status LocalCopy::Checked(const auto& status) {
  if (status.ok()) return absl::OkStatus();
  if (status.IsCorruption() || status.IsPathNotFound()) damaged_ = true;
  return absl::UnavailableError(absl::StrCat("the local state in ", folder_.string(), ": ", status.ToString()));
}

LocalCopy::~LocalCopy() {
  if (damaged_) Wipe();
}

void LocalCopy::Wipe() {
  db_.reset();
  rocksdb::DestroyDB(folder_, {}).PermitUncheckedError();
}

absl::Status LocalCopy::OpenFiles(std::size_t memory_bytes) {
  RETURN_IF_ERROR(FileSystem::Real().MakeFolder(folder_));
  std::unique_ptr<rocksdb::DB> db;
  RETURN_IF_ERROR(Checked(rocksdb::DB::Open(OptionsWithin(memory_bytes), folder_, &db)));
  db_ = std::move(db);
  return absl::OkStatus();
}

absl::Status LocalCopy::Open(std::size_t memory_bytes, std::uint64_t records_min, std::uint64_t records_max) {
  RETURN_IF_ERROR(OpenFiles(memory_bytes));
  ASSIGN_OR_RETURN(const std::string stored, Get(""));
  std::string_view bytes = stored;
  Stamp stamp;
  const bool fits = TakeFixed(bytes, stamp) && stamp.format == Stamp().format && stamp.life == life_ &&
                    stamp.records >= records_min && stamp.records <= records_max;
  records_ = fits ? stamp.records : records_min;
  if (fits || stored.empty()) return absl::OkStatus();
  Wipe();
  return OpenFiles(memory_bytes);
}

absl::Status LocalCopy::Apply(const v1::TableRecord& record) {
  rocksdb::WriteBatch batch;
  for (int i = 0; i < std::min(record.keys_size(), record.values_size()); ++i) {
    const std::string& value = record.values(i);
    RETURN_IF_ERROR(Checked(value.empty() ? batch.Delete(record.keys(i)) : batch.Put(record.keys(i), value)));
  }
  RETURN_IF_ERROR(Checked(batch.Put("", BytesOf(Stamp{.life = life_, .records = record.number()}))));
  rocksdb::WriteOptions options;
  options.memtable_insert_hint_per_batch = true;  // The keys come sorted.
  RETURN_IF_ERROR(Checked(db_->Write(options, &batch)));
  records_ = record.number();
  return absl::OkStatus();
}

absl::StatusOr<std::string> LocalCopy::Get(std::string_view key) {
  std::string value;
  const rocksdb::Status status = db_->Get({}, key, &value);
  if (!status.IsNotFound()) RETURN_IF_ERROR(Checked(status));
  return value;
}

absl::Status LocalCopy::Scan(std::string_view first, const Table::Visit& visit) {
  rocksdb::ReadOptions options;
  options.fill_cache = false;
  const std::unique_ptr<rocksdb::Iterator> place(db_->NewIterator(options));
  for (place->Seek(first); place->Valid(); place->Next()) {
    if (!place->key().empty() && !visit(place->key().ToStringView(), place->value().ToStringView())) break;
  }
  return Checked(place->status());
}

}  // namespace oncelog::state
