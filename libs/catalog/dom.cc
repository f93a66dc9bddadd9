#include "catalog/dom.h"

#include <rapidjson/error/en.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/json.h"

namespace oncelog::catalog {
namespace {

absl::Status CheckTree(const Json& value, int depth) {
  if (depth > kJsonDepthMax) {
    return absl::InvalidArgumentError(absl::StrCat("more than ", kJsonDepthMax, " levels of nesting"));
  }
  if (value.IsArray()) {
    for (const Json& item : value.GetArray()) RETURN_IF_ERROR(CheckTree(item, depth + 1));
  } else if (value.IsObject()) {
    for (const auto& member : value.GetObject()) RETURN_IF_ERROR(CheckTree(member.value, depth + 1));
    return RefuseRepeatedKeys(value);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<JsonDocument> ParseJson(std::string_view text) {
  using rapidjson::ParseFlag;
  JsonDocument document;
  document.Parse<ParseFlag::kParseIterativeFlag | ParseFlag::kParseValidateEncodingFlag |
                 ParseFlag::kParseFullPrecisionFlag>(text.data(), text.size());
  if (document.HasParseError()) {
    return absl::InvalidArgumentError(absl::StrCat("not JSON, at byte ", document.GetErrorOffset(), ": ",
                                                   rapidjson::GetParseError_En(document.GetParseError())));
  }
  RETURN_IF_ERROR(CheckTree(document, 1));
  return document;
}

absl::Status RefuseRepeatedKeys(const Json& object) {
  std::set<std::string_view> keys;
  for (const auto& member : object.GetObject()) {
    if (!keys.insert(TextOf(member.name)).second) {
      return absl::InvalidArgumentError(absl::StrCat("the key ", Excerpt(member.name), " comes twice"));
    }
  }
  return absl::OkStatus();
}

std::string Serialize(const Json& value) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer writer(buffer);
  value.Accept(writer);
  return {buffer.GetString(), buffer.GetSize()};
}

std::string Excerpt(const Json& value) {
  std::size_t length = 200;
  std::string text = Serialize(value);
  if (text.size() <= length) return text;
  while ((static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80) --length;
  return text.substr(0, length) + "...";
}

std::size_t MakeWholeNumbersIntegers(Json& value) {
  std::size_t longest = 0;
  if (value.IsDouble()) {
    const double number = value.GetDouble();
    if (std::abs(number) < 0x1p63 && std::trunc(number) == number) value.SetInt64(static_cast<std::int64_t>(number));
  } else if (value.IsArray()) {
    longest = value.Size();
    for (Json& item : value.GetArray()) longest = std::max(longest, MakeWholeNumbersIntegers(item));
  } else if (value.IsObject()) {
    for (auto& member : value.GetObject()) longest = std::max(longest, MakeWholeNumbersIntegers(member.value));
  }
  return longest;
}

const Json* Find(const Json& value, std::string_view key) {
  if (!value.IsObject()) return nullptr;
  for (const auto& member : value.GetObject()) {
    if (TextOf(member.name) == key) return &member.value;
  }
  return nullptr;
}

std::span<const Json> ItemsAt(const Json& value, std::string_view key) {
  const Json* list = Find(value, key);
  if (list == nullptr || !list->IsArray()) return {};
  return {list->Begin(), list->Size()};
}

std::span<const Json::Member> MembersAt(const Json& value, std::string_view key) {
  const Json* object = Find(value, key);
  if (object == nullptr || !object->IsObject() || object->ObjectEmpty()) return {};
  return {&*object->MemberBegin(), object->MemberCount()};
}

std::string_view TextAt(const Json& value, std::string_view key) {
  const Json* text = Find(value, key);
  return text != nullptr && text->IsString() ? TextOf(*text) : std::string_view();
}

bool HasText(std::span<const Json> items, std::string_view text) {
  return std::ranges::any_of(items, [text](const Json& item) { return item.IsString() && TextOf(item) == text; });
}

std::string Below(std::string_view path, std::string_view key) {
  return absl::StrCat(path, "/", absl::StrReplaceAll(key, {{"~", "~0"}, {"/", "~1"}}));
}

}  // namespace oncelog::catalog
