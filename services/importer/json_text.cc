#include "importer/json_text.h"

#include <utf8_validity.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/bytes.h"
#include "base/json.h"

namespace oncelog::importer {
namespace {

constexpr std::size_t kQuotedBytesMax = 60;

std::string SpellInvalidBytes(std::string_view bytes) {
  std::string text;
  while (true) {
    const std::size_t valid = utf8_range::SpanStructurallyValid(bytes);
    text += bytes.substr(0, valid);
    if (valid == bytes.size()) return text;
    absl::StrAppendFormat(&text, "\\x%02X", static_cast<unsigned char>(bytes[valid]));
    bytes.remove_prefix(valid + 1);
  }
}

void AppendText(std::string& out, std::string_view bytes) {
  if (utf8_range::IsStructurallyValid(bytes)) {
    AppendJsonString(out, bytes);
  } else {
    AppendJsonString(out, SpellInvalidBytes(bytes));
  }
}

// Whether all of `bytes` is ASCII that JSON does not escape, as nearly every value is. Eight bytes at a time.
bool IsPlain(std::string_view bytes) {
  constexpr std::uint64_t kEach = 0x0101010101010101;
  // A subtraction borrows, and so sets the byte's high bit, just where the byte is one of those sought.
  const auto special = [](std::uint64_t word) {
    return word | (word - (kEach * ' ')) | ((word ^ (kEach * '"')) - kEach) | ((word ^ (kEach * '\\')) - kEach);
  };
  std::uint64_t found = 0;
  for (std::uint64_t word = 0; TakeFixed(bytes, word);) found |= special(word);
  std::uint64_t rest = kEach * ' ';
  for (const unsigned char byte : bytes) rest = (rest << 8U) | byte;
  return ((found | special(rest)) & (kEach * 0x80)) == 0;
}

}  // namespace

std::string KeyFor(std::string_view name) {
  std::string key;
  AppendText(key, name);
  return key + ':';
}

void AppendTextMember(std::string& out, std::string_view key, std::string_view bytes) {
  if (bytes.empty()) return;
  if (!IsPlain(bytes)) {
    AppendText(out.append(key), bytes);
    out += ',';
    return;
  }
  const std::size_t start = out.size();
  out.resize_and_overwrite(start + key.size() + bytes.size() + 3, [&](char* data, std::size_t) {
    char* at = std::ranges::copy(key, data + start).out;
    *at++ = '"';
    at = std::ranges::copy(bytes, at).out;
    *at++ = '"';
    *at++ = ',';
    return at - data;
  });
}

void CloseMember(std::string& out) {
  if (out.back() == ',') out.pop_back();
  out += "},";
}

std::string Printable(std::string_view bytes) {
  std::string text = SpellInvalidBytes(bytes);
  std::ranges::replace_if(text, absl::ascii_iscntrl, '?');
  return text;
}

std::string Quoted(std::string_view bytes) {
  return absl::StrCat("`", Printable(bytes.substr(0, kQuotedBytesMax)), bytes.size() > kQuotedBytesMax ? "...`" : "`");
}

}  // namespace oncelog::importer
