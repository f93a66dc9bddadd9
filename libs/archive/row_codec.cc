#include "archive/row_codec.h"

#include <algorithm>
#include <bitset>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "tracking/event_time.h"

namespace oncelog::archive {
namespace {

std::size_t ColumnNamed(std::string_view name) {
  const auto has_name = [name](const Column& column) {
    return column.name.size() == name.size() && column.name.front() == name.front() && column.name == name;
  };
  return std::ranges::find_if(kColumns.begin(), kColumns.begin() + kExtra, has_name) - kColumns.begin();
}

// `text` has been parsed as `time`. The usual shape is known without spelling the time out.
bool IsOurSpelling(std::string_view text, WallTime time) {
  const bool is_usual = text.size() == 24 && text[10] == 'T' && text[17] != '6' && text[19] == '.' && text[23] == 'Z';
  return is_usual || FormatTime(time) == text;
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

// Most times equal the one before in their record, or in their column, and are not parsed again.
const RowCodec::Time& RowCodec::ReadTime(std::string_view text, std::size_t column) {
  Time& time = times_[column];
  const Time& previous = times_[std::exchange(previous_time_, column)];
  if (time.text == text) return time;
  if (previous.text == text) return time = previous;
  const std::optional<tracking::ClientTime> parsed = tracking::ParseTime(text);
  time.micros = parsed ? std::optional(ToMicros(parsed->time)) : std::nullopt;
  time.exact = parsed && IsOurSpelling(text, parsed->time);
  time.text = text;
  return time;
}

RowCodec::Cell RowCodec::CellOf(const record::Member& member, std::size_t column) {
  const Column::Kind kind = kColumns[column].kind;
  if (column == kExtra || member.json == "null") return {};
  if (kind == Column::Kind::kJson) return {.bytes = member.json, .exact = true};
  if (kind != Column::Kind::kTime) return {.bytes = member.text, .exact = member.json.starts_with('"')};
  const Time& time = ReadTime(member.text, column);
  return time.micros ? Cell{.bytes = BytesOf(*time.micros), .exact = time.exact} : Cell();
}

std::optional<Row> RowCodec::ToRow(std::string_view record) {
  Row row{};
  std::array<const record::Member*, kColumns.size()> only_in_column{};
  std::bitset<kColumns.size()> seen;
  text_ = "{";
  for (const record::Member& member : reader_.Members(record)) {
    const std::size_t column = ColumnNamed(member.name);
    const Cell cell = CellOf(member, column);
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
  if (text_.size() > 1) row[kExtra] = text_;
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

Row RowCodec::UnreadableToRow(std::string_view record, WallTime now) {
  text_ = absl::StrCat(R"({"unreadable":")", absl::Base64Escape(record), "\"}");
  Row row{};
  row[kTimestamp] = BytesOf(*ReadTime(FormatTime(now), kTimestamp).micros);
  row[kExtra] = text_;
  return row;
}

}  // namespace oncelog::archive
