#include "tables/row_table.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/json.h"
#include "csv/header.h"

namespace oncelog::tables {
namespace {

constexpr std::size_t kTableBytesMax = kGiB;
constexpr std::size_t kRowIndexBytes = 64;

absl::StatusOr<std::size_t> FindColumn(const csv::Header& header, std::string_view name) {
  if (const std::optional<std::size_t> column = header.Find(name)) return *column;
  return absl::InvalidArgumentError(
      absl::StrCat("it has no column `", name, "`, only ", absl::StrJoin(header.names, ", ")));
}

// `7` for `7.0`, as data frames write whole numbers. Any other text stays.
std::string_view WithoutZeroFraction(std::string_view key) {
  const std::size_t point = key.find_last_not_of('0');
  if (point == std::string_view::npos || key[point] != '.' || point + 1 == key.size()) return key;
  const std::string_view digits = absl::StripPrefix(key.substr(0, point), "-");
  return !digits.empty() && std::ranges::all_of(digits, absl::ascii_isdigit) ? key.substr(0, point) : key;
}

}  // namespace

absl::StatusOr<std::shared_ptr<RowTable>> RowTable::Make(const std::vector<std::string>& column_names,
                                                         const config::step::Lookup& settings) {
  if (column_names.empty()) return absl::InvalidArgumentError("it is empty");
  const csv::Header header{.names = column_names};
  auto table = std::make_shared<RowTable>();
  ASSIGN_OR_RETURN(table->key_column_, FindColumn(header, settings.column));
  for (const std::string& name : settings.columns.empty() ? column_names : settings.columns) {
    ASSIGN_OR_RETURN(const std::size_t column, FindColumn(header, name));
    if (settings.columns.empty() && column == table->key_column_) continue;
    table->members_.push_back({.column = column, .label = JsonString(name) + ':'});
  }
  return table;
}

absl::Status RowTable::Add(std::string_view key, std::string_view plain_key, AppendCell append_cell) {
  if (key.empty()) return absl::OkStatus();
  row_.assign(key).push_back('{');
  for (const Member& member : members_) {
    if (&member != &members_.front()) row_ += ',';
    row_ += member.label;
    RETURN_IF_ERROR(append_cell(row_, member.column));
  }
  row_ += '}';
  const std::size_t json_bytes = row_.size() - key.size();
  plain_key = WithoutZeroFraction(plain_key);
  if (plain_key != key) row_ += plain_key;
  bytes_ += row_.size() + kRowIndexBytes;
  if (bytes_ > kTableBytesMax) {
    return absl::OutOfRangeError("the table takes over 1 GiB of memory; name fewer `columns`, or use PostgreSQL");
  }
  auto* copy = static_cast<char*>(arena_.allocate(row_.size(), 1));
  const std::string_view kept(copy, row_.copy(copy, row_.size()));
  const std::string_view json = kept.substr(key.size(), json_bytes);
  if (plain_key != key) {
    std::string_view& found = by_plain_key_.try_emplace(kept.substr(key.size() + json_bytes), json).first->second;
    if (found != json) found = {};  // It could mean either row.
  }
  key = kept.substr(0, key.size());
  if (rows_.try_emplace(key, json).first->second == json) return absl::OkStatus();
  return absl::InvalidArgumentError("an earlier row has the same key, and other values");
}

absl::StatusOr<std::string_view> RowTable::Find(std::string_view key, std::string& /*buffer*/) const {
  if (const auto exact = rows_.find(key); exact != rows_.end()) return exact->second;
  for (const auto* rows : {&rows_, &by_plain_key_}) {
    if (const auto found = rows->find(WithoutZeroFraction(key)); found != rows->end()) return found->second;
  }
  return "";
}

}  // namespace oncelog::tables
