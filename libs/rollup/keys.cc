#include "rollup/keys.h"

#include <utf8_validity.h>

#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"
#include "base/bytes.h"
#include "base/json.h"

namespace oncelog::rollup {
namespace {

constexpr std::uint64_t kSignBit = 1ULL << 63U;
// Stands for a zero within a group's text. UTF-8 never has it.
constexpr char kEscapedZero = '\xFF';

// Sorts as the number does.
void AppendOrdered(std::string& out, Seconds time) {
  AppendFixed(out, std::byteswap(static_cast<std::uint64_t>(time) ^ kSignBit));
}

Seconds ReadOrdered(std::string_view bytes) {
  std::uint64_t swapped = 0;
  if (!TakeFixed(bytes, swapped)) Die("a key lacks its time");
  return static_cast<Seconds>(std::byteswap(swapped) ^ kSignBit);
}

}  // namespace

std::string KeyOf(Cell cell, Seconds window, std::string_view group) {
  std::string key = KeyOf(cell);
  AppendOrdered(key, window);
  key += group;
  return key;
}

Seconds WindowOfKey(std::string_view key) { return ReadOrdered(key.substr(1)); }
std::string_view GroupOfRowKey(std::string_view key) { return key.substr(1 + sizeof(Seconds)); }

std::string PaneKey(std::string_view group, Seconds day) {
  std::string key = absl::StrCat(KeyOf(Cell::kPane), group);
  AppendOrdered(key, day);
  return key;
}

Seconds DayOfPaneKey(std::string_view key) { return ReadOrdered(key.substr(key.size() - sizeof(Seconds))); }
std::string_view GroupOfPaneKey(std::string_view key) { return key.substr(1, key.size() - 1 - sizeof(Seconds)); }

void AppendBounded(std::string& out, std::string_view text) {
  if (text.size() <= kTextBytesMax) {
    out += text;
    return;
  }
  const std::string ending = absl::StrCat("…", absl::Hex(StableHash(text), absl::kZeroPad16));
  const std::size_t kept = utf8_range::SpanStructurallyValid(text.substr(0, kTextBytesMax - ending.size()));
  absl::StrAppend(&out, text.substr(0, kept), ending);
}

std::string GroupValue::Json() const { return is_string ? JsonString(text) : text; }

void AppendGroupText(std::string& group, std::string_view text) {
  const auto start = std::ssize(group);
  AppendBounded(group, text);
  std::replace(group.begin() + start, group.end(), '\0', kEscapedZero);
  group += '\0';
}

std::vector<GroupValue> SplitGroup(std::string_view group) {
  std::vector<GroupValue> values;
  for (const char kind : group.substr(group.rfind('\0') + 1)) {
    GroupValue& value = values.emplace_back(std::string(group.substr(0, group.find('\0'))), kind == 's');
    group.remove_prefix(value.text.size() + 1);
    std::ranges::replace(value.text, kEscapedZero, '\0');
  }
  return values;
}

}  // namespace oncelog::rollup
