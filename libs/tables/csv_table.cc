#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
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

// Without what spreadsheets add to a key: spaces of any kind around it, `="007"`, and a number's marks.
std::string PlainKey(std::string_view key, char separator) {
  static const RE2 kWrapped(R"re([\s\pZ]*(?:="(.*)"|(.*?))[\s\pZ]*)re");
  static const RE2 kGroupedWithCommas(R"(-?[1-9]\d{0,2}(?:[,'\pZ]\d{3})+(?:\.0+)?)");
  static const RE2 kGroupedWithPoints(R"(-?(?:\d+|[1-9]\d{0,2}(?:[.'\pZ]\d{3})+)(?:,0+)?)");
  static const RE2 kMarks(R"([.,'\pZ])");
  std::string plain(key);
  if (std::ranges::all_of(key, absl::ascii_isalnum)) return plain;
  const bool may_be_wrapped = !absl::ascii_isalnum(key.front()) || !absl::ascii_isalnum(key.back());
  if (std::string_view formula, bare; may_be_wrapped && RE2::FullMatch(key, kWrapped, &formula, &bare)) {
    plain = absl::StrCat(formula, bare);
  }
  const bool has_decimal_comma = separator == ';';
  if (RE2::FullMatch(plain, has_decimal_comma ? kGroupedWithPoints : kGroupedWithCommas)) {
    plain = plain.substr(0, plain.find(has_decimal_comma ? ',' : '.'));
    RE2::GlobalReplace(&plain, kMarks, "");
  }
  return plain;
}

absl::Status AddCsvRow(RowTable& table, const csv::Row& row, char separator) {
  if (!row.problem.empty()) return absl::InvalidArgumentError(row.problem);
  const std::string& key = row.cells[table.key_column()];
  if (HasExponent(key)) {
    return absl::InvalidArgumentError(
        "its key has an exponent, as in 1.23457E+11, and may have lost digits; save the column as text");
  }
  table.set_looks_whole(row.ended);
  return table.Add(key, PlainKey(key, separator), [&row](std::string& out, std::size_t column) {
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
  const std::vector<std::string> expected = {settings.column};
  for (std::uint64_t titles = csv::CountTitleLines(bytes, expected); titles > 0; --titles) lines.Next();
  csv::Reader reader(expected);
  ASSIGN_OR_RETURN(const csv::Row* row, reader.Next(lines));
  const csv::Header& header = reader.header();
  std::vector<std::string> names = header.names;
  if (settings.columns.empty()) names.resize(header.up_to_last_name);
  ASSIGN_OR_RETURN(std::shared_ptr<RowTable> table, RowTable::Make(names, settings));
  table->set_looks_whole(false);
  while (row != nullptr) {
    if (const absl::Status added = AddCsvRow(*table, *row, header.separator); !added.ok()) {
      return While(absl::StrCat("line ", row->line), added);
    }
    ASSIGN_OR_RETURN(row, reader.Next(lines));
  }
  return table;
}

}  // namespace oncelog::tables
