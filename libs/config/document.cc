#include "config/document.h"

#include <utf8_validity.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"

namespace oncelog::config {
namespace {

// Aliases let a short file describe an endless or enormous tree.
constexpr int kDepthMax = 16;
constexpr std::size_t kTreeBytesMax = 64 * kMiB;
constexpr std::string_view kAroundNames = " \t\r\n,[]{}";

class Copier {
 public:
  // The parser's positions do not count a byte order mark.
  explicit Copier(std::string_view source) : source_(absl::StripPrefix(source, "\xEF\xBB\xBF")) {
    for (const std::string_view word : absl::StrSplit(source_, absl::ByAnyChar(kAroundNames))) {
      if (word.starts_with('*')) aliases_.insert(word.substr(1));
    }
  }

  Node Copy(const YAML::Node& from, int depth) {
    Spend(sizeof(Node), from, depth);
    Node node{.line = from.Mark().line + 1};
    if (from.IsScalar() || from.IsNull()) RefuseLostPrefix(from);
    if (from.IsScalar()) {
      node.kind = Node::Kind::kText;
      node.text = Text(from);
      node.quoted = from.Tag() == "!";
    } else if (from.IsSequence()) {
      node.kind = Node::Kind::kList;
      for (const YAML::Node& item : from) node.children.push_back(Copy(item, depth + 1));
    } else if (from.IsMap()) {
      node.kind = Node::Kind::kMap;
      for (const auto& member : from) {
        Node& child = node.children.emplace_back(Copy(member.second, depth + 1));
        if (!member.first.IsScalar()) throw YAML::Exception(member.first.Mark(), "a key must be plain text");
        child.key = Text(member.first);
        child.line = member.first.Mark().line + 1;
      }
    }
    return node;
  }

 private:
  // YAML takes a first word that starts with ! for a tag, or with & for an anchor, and leaves it out of the value.
  void RefuseLostPrefix(const YAML::Node& value) const {
    const std::string_view written = source_.substr(std::min<std::size_t>(value.Mark().pos, source_.size()));
    // Plain text has the tag ?, and quoted text the same tag as a lone !.
    if (value.Tag().size() > 1 || (value.Tag() == "!" && written.starts_with('!'))) {
      throw YAML::Exception(value.Mark(), "a value that starts with ! is taken for a tag; quote this, or write `not`");
    }
    if (!written.starts_with('&')) return;
    if (!aliases_.contains(written.substr(1, written.find_first_of(kAroundNames) - 1))) {
      throw YAML::Exception(value.Mark(), "a value that starts with & is taken for an anchor; quote this");
    }
  }

  const std::string& Text(const YAML::Node& scalar) {
    Spend(scalar.Scalar().size(), scalar, 0);
    if (!utf8_range::IsStructurallyValid(scalar.Scalar())) {
      throw YAML::Exception(scalar.Mark(), "this is not UTF-8; save the file in that encoding");
    }
    return scalar.Scalar();
  }

  void Spend(std::size_t bytes, const YAML::Node& at, int depth) {
    spent_ += bytes;
    if (depth > kDepthMax || spent_ > kTreeBytesMax) throw YAML::Exception(at.Mark(), "too deep or too large");
  }

  std::string_view source_;
  std::set<std::string_view> aliases_;
  std::size_t spent_ = 0;
};

// The parser's own words rarely name the usual causes.
std::string_view HintFor(std::string_view text, int line_index) {
  const std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  if (line_index < 0 || std::cmp_greater_equal(line_index, lines.size())) return "";
  const std::string_view line = lines[line_index];
  if (absl::StripSuffix(line, "\r").contains('\r')) return "; end lines with LF or CRLF, not CR alone";
  if (line.starts_with("```")) return "; remove the Markdown fence";
  if (text.contains("\u00A0")) return "; the file has no-break spaces, which YAML does not take for spaces";
  if (line.contains('\t')) return "; indent with spaces, not tabs";
  if (line.contains("${")) return R"(; inside { } or [ ], put a variable in quotes: "${NAME}")";
  if (line.contains('*')) return R"(; put a pattern that starts with * in quotes: "*")";
  if (line.contains('\\')) return "; put text with a backslash in single quotes";
  return "";
}

// At a comma outside any list, yaml-cpp starts empty documents without end, until memory runs out.
class StallCheck final : public YAML::EventHandler {
 public:
  static void Run(const std::string& text) {
    std::istringstream input(text);
    YAML::Parser parser(input);
    for (StallCheck check; parser.HandleNextDocument(check);) {
    }
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(last_start_, mark.pos) == mark.pos)
      throw YAML::Exception(mark, "a stray character, such as a comma");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

 private:
  int last_start_ = -1;
};

}  // namespace

void Mistakes::Add(int line, std::string message) { found_.emplace_back(line, std::move(message)); }

absl::Status Mistakes::ToStatus() const {
  if (found_.empty()) return absl::OkStatus();
  auto sorted = found_;
  std::ranges::stable_sort(sorted, {}, [](const auto& mistake) { return mistake.first; });
  return absl::InvalidArgumentError(absl::StrJoin(sorted, "\n", [this](std::string* out, const auto& mistake) {
    absl::StrAppend(out, file_, ":", mistake.first, ": ", mistake.second);
  }));
}

std::optional<Node> ParseDocument(const std::string& text, Mistakes& mistakes) {
  try {
    StallCheck::Run(text);
    std::optional<Node> root;
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      if (document.IsNull()) continue;
      if (root) throw YAML::Exception(document.Mark(), "a second document starts here; remove the --- before it");
      root = Copier(text).Copy(document, 0);
    }
    // An editor that is saving leaves the file empty for a moment. Taking that would revoke every key.
    if (!root) mistakes.Add(1, "the file has no settings");
    return root;
  } catch (const YAML::Exception& error) {
    mistakes.Add(std::max(error.mark.line, 0) + 1,
                 absl::StrCat("cannot read the YAML: ", error.msg, HintFor(text, error.mark.line)));
    return std::nullopt;
  }
}

}  // namespace oncelog::config
