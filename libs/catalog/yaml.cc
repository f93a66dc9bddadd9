#include "catalog/yaml.h"

#include <re2/re2.h>
#include <utf8_validity.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/bytes.h"
#include "config/document.h"

namespace oncelog::catalog {
namespace {

// Aliases let a short file describe an enormous tree.
constexpr std::size_t kExpandedBytesMax = 128 * kMiB;

// What text without quotes stands for; null if for itself.
Json PlainValue(std::string_view text) {
  static const RE2 kNumber(R"([-+]?(\.\d+|(0|[1-9]\d*)(\.\d*)?)([eE][-+]?\d+)?)");
  if (absl::EqualsIgnoreCase(text, "true") || absl::EqualsIgnoreCase(text, "false")) return Json(text.size() == 4);
  if (!RE2::FullMatch(text, kNumber)) return {};
  if (std::int64_t number = 0; absl::SimpleAtoi(text, &number)) return Json(number);
  if (std::uint64_t number = 0; absl::SimpleAtoi(text, &number)) return Json(number);
  double number = 0;
  return absl::SimpleAtod(text, &number) && std::isfinite(number) ? Json(number) : Json();
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(JsonDocument& document) : document_(document) {}

  // At a comma outside any list, yaml-cpp starts empty documents without end.
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(last_start_, mark.pos) == mark.pos) throw YAML::Exception(mark, "a stray character");
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Add({.value = WantsKey() ? Json("null") : Json(), .mark = mark, .anchor = anchor});
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (tag.size() > 1) throw YAML::Exception(mark, "a value that starts with ! is taken for a tag; put it in quotes");
    if (!utf8_range::IsStructurallyValid(text)) throw YAML::Exception(mark, "this is not UTF-8");
    Json value = tag == "?" && !WantsKey() ? PlainValue(text) : Json();
    if (value.IsNull()) value.SetString(text.data(), static_cast<rapidjson::SizeType>(text.size()), allocator());
    Add({.value = std::move(value), .mark = mark, .anchor = anchor, .bytes = text.size()});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) throw YAML::Exception(mark, "an alias inside its own anchor");
    const Part& part = found->second;
    Add({.value = Copy(part), .mark = mark, .bytes = part.bytes, .depth = part.depth});
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open_.push_back({.value = Json(rapidjson::kArrayType), .mark = mark, .anchor = anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open_.push_back({.value = Json(rapidjson::kObjectType), .mark = mark, .anchor = anchor});
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override {
    const absl::Status status = RefuseRepeatedKeys(open_.back().value);
    if (!status.ok()) throw YAML::Exception(open_.back().mark, std::string(status.message()));
    Close();
  }

 private:
  struct Part {
    Json value;
    YAML::Mark mark;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::size_t bytes = 0;
    int depth = 0;
    Json key;  // Of a map, between a key and its value.
  };

  JsonDocument::AllocatorType& allocator() { return document_.GetAllocator(); }
  bool WantsKey() const { return !open_.empty() && open_.back().value.IsObject() && open_.back().key.IsNull(); }

  Json Copy(const Part& part) {
    copied_bytes_ += part.bytes;
    if (copied_bytes_ > kExpandedBytesMax) throw YAML::Exception(part.mark, "the aliases make the file too large");
    return {part.value, allocator()};
  }

  void Close() {
    Part part = std::move(open_.back());
    open_.pop_back();
    Add(std::move(part));
  }

  void Add(Part part) {
    if (part.depth > kJsonDepthMax) throw YAML::Exception(part.mark, "too deeply nested");
    if (part.anchor != YAML::NullAnchor) {
      anchored_.insert_or_assign(part.anchor, Part{Copy(part), part.mark, part.anchor, part.bytes, part.depth});
    }
    if (open_.empty()) {
      if (part.value.IsNull()) return;
      if (!document_.IsNull()) throw YAML::Exception(part.mark, "a second document starts here");
      part.value.Swap(document_);
      return;
    }
    Part& parent = open_.back();
    parent.bytes += sizeof(Json) + part.bytes;
    parent.depth = std::max(parent.depth, part.depth + 1);
    if (parent.value.IsArray()) {
      parent.value.PushBack(part.value, allocator());
    } else if (!WantsKey()) {
      parent.value.AddMember(parent.key, part.value, allocator());
    } else if (part.value.IsString()) {
      parent.key.Swap(part.value);
    } else {
      throw YAML::Exception(part.mark, "a key must be plain text");
    }
  }

  JsonDocument& document_;
  std::vector<Part> open_;
  std::map<YAML::anchor_t, Part> anchored_;
  std::size_t copied_bytes_ = 0;
  int last_start_ = -1;
};

void EmitText(YAML::Emitter& out, std::string_view text) {
  // Only what every YAML reader takes for text goes without quotes.
  static const RE2 kPlain(R"([\pL$_]([\pL\pN $_.()/'-]*[\pL\pN$_.)])?)");
  static const RE2 kSpecial("(?i)true|false|null|yes|no|on|off|y|n");
  if (!RE2::FullMatch(text, kPlain) || RE2::FullMatch(text, kSpecial)) out << YAML::DoubleQuoted;
  out << std::string(text);
}

void Emit(YAML::Emitter& out, const Json& value) {
  if (value.IsObject()) {
    out << (value.ObjectEmpty() ? YAML::Flow : YAML::Block) << YAML::BeginMap;
    for (const auto& member : value.GetObject()) {
      EmitText(out, TextOf(member.name));
      Emit(out, member.value);
    }
    out << YAML::EndMap;
  } else if (value.IsArray()) {
    const bool nested = std::ranges::any_of(value.GetArray(), [](const Json& item) { return item.IsObject(); });
    out << (nested ? YAML::Block : YAML::Flow) << YAML::BeginSeq;
    for (const Json& item : value.GetArray()) Emit(out, item);
    out << YAML::EndSeq;
  } else if (value.IsString()) {
    EmitText(out, TextOf(value));
  } else if (value.IsNull()) {
    out << YAML::LowerNull << YAML::Null;
  } else {
    out << Serialize(value);
  }
}

}  // namespace

absl::StatusOr<JsonDocument> ParseYaml(const std::string& text) {
  JsonDocument document;
  try {
    std::istringstream input(text);
    YAML::Parser parser(input);
    for (TreeBuilder builder(document); parser.HandleNextDocument(builder);) {
    }
  } catch (const YAML::ParserException&) {
    // The configuration's reader meets the same error, and knows the usual causes.
    config::Mistakes mistakes("line");
    config::ParseDocument(text, mistakes);
    return mistakes.ToStatus();
  } catch (const YAML::Exception& error) {
    return absl::InvalidArgumentError(
        absl::StrCat("line:", std::max(error.mark.line, 0) + 1, ": cannot read the YAML: ", error.msg));
  }
  if (document.IsNull()) return absl::InvalidArgumentError("the file is empty; for no events, write `events: []`");
  return document;
}

std::string ToYaml(const Json& value) {
  YAML::Emitter out;
  Emit(out, value);
  return absl::StrCat(out.c_str(), "\n");
}

}  // namespace oncelog::catalog
