#include "state/local_copy.h"

#include "absl/strings/str_cat.h"

namespace oncelog::state {
namespace {

constexpr int kOnlyTable = 0;

// Under the empty key.
struct Stamp {
  std::uint64_t format = 1;
  std::uint64_t life = 0;
  std::uint64_t records = 0;
};

}  // namespace

absl::Status LocalCopy::Checked(const absl::Status& status) {
  if (!absl::IsDataLoss(status)) return status;
  damaged_ = true;
  return absl::UnavailableError(status.message());
}

LocalCopy::~LocalCopy() {
  if (damaged_) Wipe();
}

void LocalCopy::Wipe() {
  db_.reset();
  kv::Destroy(folder_);
}

absl::Status LocalCopy::OpenFiles(std::size_t memory_bytes) {
  RETURN_IF_ERROR(FileSystem::Real().MakeFolder(folder_));
  auto db =
      kv::Open(folder_, {.label = absl::StrCat("the local state in ", folder_.string()),
                         .tables = {{.use = kv::TableOptions::Use::kLookups, .write_buffer_bytes = memory_bytes / 4}},
                         .cache_bytes = memory_bytes / 2});
  RETURN_IF_ERROR(Checked(db.status()));
  db_ = *std::move(db);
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
  const std::unique_ptr<kv::Batch> batch = db_->NewBatch();
  for (int i = 0; i < std::min(record.keys_size(), record.values_size()); ++i) {
    const std::string& key = record.keys(i);
    const std::string& value = record.values(i);
    RETURN_IF_ERROR(value.empty() ? batch->Delete(kOnlyTable, key) : batch->Put(kOnlyTable, key, value));
  }
  RETURN_IF_ERROR(batch->Put(kOnlyTable, "", BytesOf(Stamp{.life = life_, .records = record.number()})));
  RETURN_IF_ERROR(Checked(batch->Write()));
  records_ = record.number();
  return absl::OkStatus();
}

absl::StatusOr<std::string> LocalCopy::Get(std::string_view key) {
  absl::StatusOr<std::string> value = db_->Get(kOnlyTable, key);
  if (absl::IsNotFound(value.status())) return "";
  RETURN_IF_ERROR(Checked(value.status()));
  return value;
}

absl::Status LocalCopy::Scan(std::string_view first, const Table::Visit& visit) {
  return Checked(db_->Scan(kOnlyTable, {.from = first}, [&](std::string_view key, std::string_view value) {
    return key.empty() || visit(key, value);
  }));
}

}  // namespace oncelog::state
