#include "archive/row_codec.h"

#include <algorithm>
#include <bitset>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "tracking/event_time.h"

namespace oncelog::archive {
namespace {

struct Cell {
  std::string_view bytes;
  bool exact = false;  // The member can be made again from it.
};

std::size_t ColumnNamed(std::string_view name) {
  return std::ranges::find(kColumns.begin(), kColumns.begin() + kExtra, name, &Column::name) - kColumns.begin();
}

Cell CellOf(const record::Member& member, Column::Kind kind, Cells& cells, std::string& scratch) {
  if (member.json == "null") return {};
  if (kind == Column::Kind::kJson) return {.bytes = cells.Keep(member.json), .exact = true};
  if (IsNull(member.text)) return {};
  if (kind != Column::Kind::kTime) return {.bytes = cells.Keep(member.text), .exact = member.json.starts_with('"')};
  const std::optional<tracking::ClientTime> parsed = tracking::ParseTime(member.text);
  if (!parsed) return {};
  scratch.clear();
  AppendTime(scratch, parsed->time);
  return {.bytes = cells.Keep(parsed->time), .exact = scratch == member.text};
}

void AppendAsSent(std::string& out, const record::Member& member) {
  absl::StrAppend(&out, "\"", member.name, "\":", member.json, ",");
}

void AppendCell(std::string& out, const Column& column, std::string_view cell) {
  absl::StrAppend(&out, "\"", column.name, "\":");
  if (column.kind == Column::Kind::kJson) {
    out += cell;
  } else if (column.kind == Column::Kind::kTime) {
    out += '"';
    AppendTime(out, TimeIn(cell));
    out += '"';
  } else {
    AppendJsonString(out, cell);
  }
  out += ',';
}

}  // namespace

std::optional<Row> RowCodec::ToRow(std::string_view record, Cells& cells) {
  Row row{};
  std::array<const record::Member*, kColumns.size()> only_in_column{};
  std::bitset<kColumns.size()> seen;
  text_ = "{";
  for (const record::Member& member : reader_.Members(record)) {
    const std::size_t column = ColumnNamed(member.name);
    const Cell cell = column == kExtra ? Cell() : CellOf(member, kColumns[column].kind, cells, time_);
    row[column] = cell.bytes;
    if (cell.exact && !seen[column]) {
      only_in_column[column] = &member;
    } else {
      // Of a name that comes twice, the column has the last value, and `extra` has them all.
      if (const auto* earlier = std::exchange(only_in_column[column], nullptr)) AppendAsSent(text_, *earlier);
      AppendAsSent(text_, member);
    }
    seen[column] = true;
  }
  if (IsNull(row[kFingerprint]) || IsNull(row[kTimestamp])) return std::nullopt;
  text_.back() = '}';
  if (text_.size() > 1) row[kExtra] = cells.Keep(text_);
  return row;
}

std::optional<std::string_view> RowCodec::ToRecord(const Row& row) {
  if (IsNull(row[kFingerprint])) return std::nullopt;
  text_ = "{";
  std::bitset<kColumns.size()> in_extra;
  for (const record::Member& member : reader_.Members(IsNull(row[kExtra]) ? "{}" : row[kExtra])) {
    in_extra[ColumnNamed(member.name)] = true;
    AppendAsSent(text_, member);
  }
  for (std::size_t i = 0; i < kExtra; ++i) {
    const std::size_t column = (kStamps + i) % kExtra;  // The stamps come last, as in the queue.
    if (!in_extra[column] && !IsNull(row[column])) AppendCell(text_, kColumns[column], row[column]);
  }
  text_.back() = '}';
  return text_;
}

Row RowOfUnreadable(std::string_view record, WallTime now, Cells& cells) {
  Row row{};
  row[kTimestamp] = cells.Keep(now);
  row[kExtra] = cells.Keep(absl::StrCat(R"({"unreadable":")", absl::Base64Escape(record), "\"}"));
  return row;
}

}  // namespace oncelog::archive
