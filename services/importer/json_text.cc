#include "importer/json_text.h"

#include <utf8_validity.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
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

}  // namespace

void AppendText(std::string& out, std::string_view bytes) {
  if (utf8_range::IsStructurallyValid(bytes)) {
    AppendJsonString(out, bytes);
  } else {
    AppendJsonString(out, SpellInvalidBytes(bytes));
  }
}

std::string KeyFor(std::string_view name) {
  std::string key;
  AppendText(key, name);
  return key + ':';
}

void AppendTextMember(std::string& out, std::string_view key, std::string_view bytes) {
  if (bytes.empty()) return;
  out += key;
  AppendText(out, bytes);
  out += ',';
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
