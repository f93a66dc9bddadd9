#include "absl/strings/str_cat.h"
#include "base/module.h"
#include "tables/parquet_rows.h"
#include "tables/row_table.h"

namespace oncelog::tables {
namespace {

absl::Status AddParquetRow(RowTable& table, const ParquetRows& rows) {
  ASSIGN_OR_RETURN(const std::string key, rows.KeyIn(table.key_column()));
  return table.Add(key, key, [&](std::string& out, std::size_t column) { return rows.AppendJson(out, column); });
}

}  // namespace

LoadedTable ReadParquet(std::string_view bytes, const config::step::Lookup& settings) {
  ASSIGN_OR_RETURN(const std::unique_ptr<ParquetRows> rows, Module<ParquetModule>().open(bytes));
  ASSIGN_OR_RETURN(std::shared_ptr<RowTable> table, RowTable::Make(rows->column_names(), settings));
  for (std::int64_t number = 1;; ++number) {
    ASSIGN_OR_RETURN(const bool has_row, rows->Next());
    if (!has_row) return table;
    const absl::Status added = AddParquetRow(*table, *rows);
    if (!added.ok()) return While(absl::StrCat("row ", number), added);
  }
}

}  // namespace oncelog::tables
