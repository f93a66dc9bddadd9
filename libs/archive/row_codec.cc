#include "archive/row_codec.h"

#include <simdjson.h>

#include <algorithm>
#include <bitset>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "tracking/event_time.h"

namespace oncelog::archive {
namespace {

namespace json = simdjson::ondemand;

struct Member {
  std::size_t column = kExtra;
  std::string_view whole;  // With its name.
  std::string_view value;
  std::string_view text;  // Of a string or a number.

  bool is_string() const { return value.starts_with('"'); }
};

struct Cell {
  std::string_view bytes;
  bool exact = false;  // The member can be made again from it.
};

std::size_t ColumnNamed(std::string_view name) {
  return std::ranges::find(kColumns.begin(), kColumns.begin() + kExtra, name, &Column::name) - kColumns.begin();
}

Cell CellOf(const Member& member, Cells& cells, std::string& scratch) {
  const Column::Kind kind = kColumns[member.column].kind;
  if (member.value == "null") return {};
  if (kind == Column::Kind::kJson) return {.bytes = member.value, .exact = true};
  if (kind != Column::Kind::kTime) return {.bytes = member.text, .exact = member.is_string()};
  const std::optional<tracking::ClientTime> parsed = tracking::ParseTime(member.text);
  if (!parsed) return {};
  scratch.clear();
  AppendTime(scratch, parsed->time);
  return {.bytes = cells.Keep(parsed->time), .exact = scratch == member.text};
}

void AppendMember(std::string& out, const Column& column, std::string_view cell) {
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

class RowCodec::Parser {
 public:
  // Copies `object` into `cells`, which the members then point into. False if it is not a JSON object.
  bool ForEachMember(std::string_view object, Cells& cells, const std::invocable<const Member&> auto& visit) try {
    object = cells.Keep(object, simdjson::SIMDJSON_PADDING);
    json::document document = parser_.iterate(object, object.size() + simdjson::SIMDJSON_PADDING);
    for (json::field field : document.get_object()) visit(Read(field, cells));
    return document.at_end();
  } catch (const simdjson::simdjson_error&) {
    return false;
  }

 private:
  static Member Read(json::field& field, Cells& cells) {
    const std::string_view name = field.escaped_key();
    Member member{.column = ColumnNamed(name.contains('\\') ? field.unescaped_key(true).value() : name)};
    json::value& value = field.value();
    const json::json_type type = value.type();
    const bool is_string = type == json::json_type::string;
    member.value = absl::StripTrailingAsciiWhitespace(is_string ? value.raw_json_token() : value.raw_json().value());
    member.whole = {name.data() - 1, member.value.data() + member.value.size()};
    if (type == json::json_type::number) member.text = member.value;
    if (is_string && member.column != kExtra) {
      member.text = member.value.contains('\\') ? cells.Keep(value.get_string(true).value())
                                                : member.value.substr(1, member.value.size() - 2);
    }
    return member;
  }

  json::parser parser_;
};

RowCodec::RowCodec() : parser_(std::make_unique<Parser>()) {}
RowCodec::~RowCodec() = default;

std::optional<Row> RowCodec::ToRow(std::string_view record, Cells& cells) {
  Row row{};
  Row only_in_column{};
  std::bitset<kColumns.size()> seen;
  text_.clear();
  const auto add_extra = [this](std::string_view member) {
    if (!member.empty()) text_.append(text_.empty() ? "{" : ",").append(member);
  };
  const bool is_object = parser_->ForEachMember(record, cells, [&](const Member& member) {
    const std::size_t column = member.column;
    const Cell cell = column == kExtra ? Cell() : CellOf(member, cells, time_);
    row[column] = cell.bytes;
    if (cell.exact && !seen[column]) {
      only_in_column[column] = member.whole;
    } else {
      // Of a name that comes twice, the column has the last value, and `extra` has them all.
      add_extra(std::exchange(only_in_column[column], {}));
      add_extra(member.whole);
    }
    seen[column] = true;
  });
  if (!is_object || IsNull(row[kFingerprint]) || IsNull(row[kTimestamp])) return std::nullopt;
  if (!text_.empty()) row[kExtra] = cells.Keep(text_ += '}');
  return row;
}

std::optional<std::string_view> RowCodec::ToRecord(const Row& row) {
  if (IsNull(row[kFingerprint])) return std::nullopt;
  text_ = "{";
  std::bitset<kColumns.size()> in_extra;
  const auto add_extra = [&](const Member& member) {
    in_extra[member.column] = true;
    text_.append(member.whole).push_back(',');
  };
  if (Cells cells; !IsNull(row[kExtra]) && !parser_->ForEachMember(row[kExtra], cells, add_extra)) return std::nullopt;
  for (std::size_t i = 0; i < kExtra; ++i) {
    const std::size_t column = (kStamps + i) % kExtra;  // The stamps come last, as in the queue.
    if (!in_extra[column] && !IsNull(row[column])) AppendMember(text_, kColumns[column], row[column]);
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
