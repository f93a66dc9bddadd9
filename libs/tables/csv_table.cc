#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "csv/reader.h"
#include "tables/row_table.h"

namespace oncelog::tables {
namespace {

// Spreadsheets save a long number so, without its last digits. Such a row would never be found.
bool HasExponent(std::string_view key) {
  static const RE2 kShortened(R"(-?\d(?:[.,]\d+)?[eE]\+\d+)");
  return key.contains('+') && RE2::FullMatch(key, kShortened);
}

absl::Status AddCsvRow(RowTable& table, const csv::Row& row) {
  if (!row.problem.empty()) return absl::InvalidArgumentError(row.problem);
  if (HasExponent(row.cells[table.key_column()])) {
    return absl::InvalidArgumentError(
        "its key has an exponent, as in 1.23457E+11, and may have lost digits; save the column as text");
  }
  table.set_looks_whole(row.ended);
  return table.Add(row.cells[table.key_column()], [&row](std::string& out, std::size_t column) {
    if (row.cells[column].empty()) {
      out += "null";
    } else {
      AppendJsonString(out, row.cells[column]);
    }
    return absl::OkStatus();
  });
}

}  // namespace

LoadedTable ReadCsv(std::string_view bytes, const config::step::Lookup& settings) {
  csv::Lines lines;
  lines.Append(bytes);
  lines.End();
  csv::Reader reader({settings.column});
  ASSIGN_OR_RETURN(const csv::Row* row, reader.Next(lines));
  ASSIGN_OR_RETURN(std::shared_ptr<RowTable> table, RowTable::Make(reader.header().names, settings));
  table->set_looks_whole(false);
  while (row != nullptr) {
    if (const absl::Status added = AddCsvRow(*table, *row); !added.ok()) {
      return While(absl::StrCat("line ", row->line), added);
    }
    ASSIGN_OR_RETURN(row, reader.Next(lines));
  }
  return table;
}

}  // namespace oncelog::tables
