// lookup and geo.
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "steps/step.h"
#include "tables/postgres_table.h"
#include "tables/watched_table.h"

namespace oncelog::steps {
namespace {

constexpr std::size_t kKeysPerQuery = 1000;

class FileStep final : public Step {
 public:
  FileStep(std::shared_ptr<tables::WatchedTable> watched, const std::string& key, const std::string& into)
      : watched_(std::move(watched)), key_(key), into_(into) {}

  absl::Status Prepare(std::span<Record* const> /*records*/) override {
    table_ = watched_->Current();
    return absl::OkStatus();
  }

  void Apply(Record& record) override {
    const std::optional<std::string_view> key = record.Key(key_);
    if (!key) return;
    if (const absl::StatusOr<std::string_view> row = table_->Find(*key, buffer_); !row.ok()) {
      record.Fail("lookup_failed", absl::StrCat("Looking up ", key_.text, ": ", row.status().message(), "."));
    } else if (!row->empty()) {
      record.Put(into_, *row);
    }
  }

 private:
  const std::shared_ptr<tables::WatchedTable> watched_;
  const Field key_;
  const Field into_;
  std::shared_ptr<const tables::Table> table_;
  std::string buffer_;
};

class PostgresStep final : public Step {
 public:
  PostgresStep(std::shared_ptr<tables::PostgresTable> table, const config::step::Lookup& settings)
      : table_(std::move(table)),
        connection_(settings.postgres, settings.timeout),
        key_(settings.key),
        into_(settings.into) {}

  std::size_t batch() const override { return kKeysPerQuery; }

  absl::Status Prepare(std::span<Record* const> records) override {
    rows_.clear();
    for (Record* record : records) {
      if (const std::optional<std::string_view> key = record->Key(key_)) rows_.try_emplace(*key);
    }
    return table_->Fill(connection_, rows_);
  }

  void Apply(Record& record) override {
    const std::optional<std::string_view> key = record.Key(key_);
    if (!key) return;
    if (const tables::PostgresTable::Row& row = rows_.at(*key); row.ambiguous) {
      record.Fail("lookup_failed", absl::StrCat("Looking up ", key_.text, ": it has several rows that differ."));
    } else if (!row.json.empty()) {
      record.Put(into_, row.json);
    }
  }

 private:
  const std::shared_ptr<tables::PostgresTable> table_;
  tables::PostgresConnection connection_;
  const Field key_;
  const Field into_;
  tables::PostgresTable::Rows rows_;
};

}  // namespace

Loaded LoadStep(const config::step::Geo& settings, const config::Flow& flow) {
  ASSIGN_OR_RETURN(const auto table, tables::WatchedTable::Open(settings.database, tables::ReadMaxMind, flow.name));
  return Making<FileStep>(table, settings.field, settings.into);
}

Loaded LoadStep(const config::step::Lookup& settings, const config::Flow& flow) {
  if (settings.file.empty()) {
    RETURN_IF_ERROR(tables::PostgresConnection::CheckAddress(settings.postgres));
    return Making<PostgresStep>(std::make_shared<tables::PostgresTable>(settings, flow.name), settings);
  }
  const auto read = [settings](std::string_view bytes) {
    return absl::EndsWithIgnoreCase(settings.file, ".parquet") ? tables::ReadParquet(bytes, settings)
                                                               : tables::ReadCsv(bytes, settings);
  };
  ASSIGN_OR_RETURN(const auto table, tables::WatchedTable::Open(settings.file, read, flow.name));
  return Making<FileStep>(table, settings.key, settings.into);
}

}  // namespace oncelog::steps
