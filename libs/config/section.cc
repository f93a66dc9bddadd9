#include "config/section.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace oncelog::config {
namespace {

constexpr std::size_t kShownBytesMax = 200;

std::string Quote(std::string_view text) {
  if (text.size() > kShownBytesMax) return absl::StrCat("a text of ", text.size(), " bytes");
  return absl::StrCat("\"", absl::Utf8SafeCEscape(text), "\"");
}

// Without the space after its colon, `{token:abc}` is a key that holds a secret.
std::string_view SafeName(std::string_view key) { return key.substr(0, key.find_first_of(":= ")); }

std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (absl::ascii_tolower(letter) == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

// Empty if no candidate is near.
std::string_view Nearest(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string& best =
      *std::ranges::min_element(candidates, {}, [word](const std::string& key) { return EditDistance(word, key); });
  if (EditDistance(word, best) > std::max<std::size_t>(2, best.size() / 3)) return {};
  return best;
}

}  // namespace

void Section::ReadRoot(const Node& root, Reading& reading, const Declare& declare) {
  Section(root, "", reading, false).Read(declare);
}

void Section::Read(const Declare& declare) {
  if (!ExpectMap(node_, prefix_.empty() ? "the file" : absl::StripSuffix(prefix_, "."))) return;
  declare(*this);
  for (const Node& member : node_.children) {
    if (!std::ranges::contains(declared_, member.key)) RefuseUnknown(member);
  }
}

bool Section::ExpectMap(const Node& node, std::string_view name) {
  if (node.kind != Node::Kind::kMap && node.kind != Node::Kind::kNothing) {
    reading_.mistakes.Add(node.line, absl::StrCat(name, ": expected `key: value` settings, found ",
                                                  node.kind == Node::Kind::kList ? "a list" : "a single value"));
    return false;
  }
  std::map<std::string_view, int> first_lines;
  for (const Node& member : node.children) {
    if (const auto [first, fresh] = first_lines.emplace(member.key, member.line); !fresh) {
      reading_.mistakes.Add(member.line, absl::StrCat(name, ": the key ", Quote(SafeName(member.key)),
                                                      " is given twice, first on line ", first->second));
    }
  }
  return true;
}

void Section::RefuseUnknown(const Node& member) {
  const std::string_view near = member.key.contains(':') ? "" : Nearest(member.key, declared_);
  if (!near.empty()) {
    Report(member.line, member.key, absl::StrCat("unknown key; did you mean ", near, "?"));
  } else if (member.kind != Node::Kind::kNothing) {
    Report(member.line, member.key, absl::StrCat("unknown key; allowed here: ", absl::StrJoin(declared_, ", ")));
  } else {
    // `{token:abc}` and `{write_keys: a, b}` both make a key of a secret, so it is not repeated.
    reading_.mistakes.Add(member.line, absl::StrCat("an unknown key without a value; put a space after each colon and "
                                                    "lists in [ ]; allowed here: ",
                                                    absl::StrJoin(declared_, ", ")));
  }
}

const Node* Section::Find(std::string_view key) {
  if (!std::ranges::contains(declared_, key)) declared_.emplace_back(key);
  const auto found = std::ranges::find(node_.children, key, &Node::key);
  return found == node_.children.end() ? nullptr : &*found;
}

void Section::Take(const Node& node, std::string_view key, Show show, const Rule& accept) {
  if (node.kind != Node::Kind::kText) {
    Report(node.line, key,
           node.kind == Node::Kind::kNothing ? "has no value" : "expected a single value; if this is one, quote it");
    return;
  }
  const absl::StatusOr<std::string> text = Substitute(node.text, reading_.environment);
  if (!text.ok()) {
    Report(node.line, key, text.status().message());
  } else if (const absl::Status refusal = accept(*text); !refusal.ok()) {
    Report(node.line, key,
           absl::StrCat(show == Show::kValue ? Quote(*text) : "this value", " is not allowed; expected ",
                        refusal.message()));
  }
}

void Section::TakeEach(const Node& node, std::string_view key, Show show, const Rule& accept) {
  if (node.kind != Node::Kind::kList) {
    Take(node, key, show, accept);
    return;
  }
  for (const Node& item : node.children) Take(item, key, show, accept);
}

void Section::Value(std::string_view key, const Rule& accept, Show show) {
  if (const Node* node = Find(key)) Take(*node, key, show, accept);
}

template <class T, class Parse>
void Section::Parsed(std::string_view key, T& target, const Parse& parse) {
  Value(key, [&](std::string_view text) -> absl::Status {
    ASSIGN_OR_RETURN(target, parse(text));
    return absl::OkStatus();
  });
}

void Section::Text(std::string_view key, std::string& target, const Rule& rule, Show show) {
  const auto accept = [&](std::string_view text) {
    absl::Status verdict = rule(text);
    if (verdict.ok()) target = text;
    return verdict;
  };
  Value(key, accept, show);
  Remember(key, target);
}

void Section::Flag(std::string_view key, bool& target) {
  Parsed(key, target, ParseFlag);
  Remember(key, target ? "true" : "false");
}

void Section::Number(std::string_view key, int& target, int min, int max) {
  Parsed(key, target, [=](std::string_view text) { return ParseNumber(text, min, max); });
  Remember(key, absl::StrCat(target));
}

void Section::Time(std::string_view key, Duration& target, Duration min, Duration max) {
  Parsed(key, target, [=](std::string_view text) { return ParseDuration(text, min, max); });
  Remember(key, FormatDuration(target));
}

void Section::Size(std::string_view key, std::uint64_t& target, std::uint64_t min, std::uint64_t max) {
  Parsed(key, target, [=](std::string_view text) { return ParseSize(text, min, max); });
  Remember(key, FormatSize(target));
}

void Section::List(std::string_view key, std::vector<std::string>& target, const Rule& rule, Show show) {
  if (const Node* node = Find(key)) {
    std::vector<std::string> accepted;
    TakeEach(*node, key, show, [&](std::string_view text) {
      absl::Status verdict = rule(text);
      if (verdict.ok()) accepted.emplace_back(text);
      return verdict;
    });
    if (!accepted.empty()) target = std::move(accepted);
  }
  Remember(key, absl::StrJoin(target, "\n"));
}

void Section::Pairs(std::string_view key, std::map<std::string, std::string>& target,
                    const std::function<absl::Status(const std::string&, const std::string&)>& check) {
  const Node* node = Find(key);
  if (node == nullptr || !ExpectMap(*node, absl::StrCat(prefix_, key))) return;
  for (const Node& member : node->children) {
    const std::string name = absl::StrCat(key, ".", SafeName(member.key));
    std::vector<std::string> pieces;
    TakeEach(member, name, Show::kNothing, [&pieces](std::string_view text) {
      pieces.emplace_back(text);
      return absl::OkStatus();
    });
    const std::string& value = target[member.key] = absl::StrJoin(pieces, ",");
    Remember(name, value);
    if (pieces.empty() && member.kind != Node::Kind::kList) continue;
    if (const absl::Status refusal = check(member.key, value); !refusal.ok()) {
      Report(member.line, name, refusal.message());
    }
  }
}

void Section::Child(std::string_view key, const Declare& declare) {
  const Node absent{.line = node_.line};
  const Node* node = Find(key);
  Section(node == nullptr ? absent : *node, absl::StrCat(prefix_, key, "."), reading_, in_list_).Read(declare);
}

void Section::Items(std::string_view key, const Declare& declare_item) {
  const Node* node = Find(key);
  if (node == nullptr || node->kind == Node::Kind::kNothing) return;
  if (node->kind != Node::Kind::kList) {
    Report(node->line, key, "expected a list; start each item with `- name:`");
    return;
  }
  int index = 0;
  for (const Node& item : node->children) {
    Section(item, absl::StrCat(prefix_, key, "[", index++, "]."), reading_, true).Read(declare_item);
  }
}

Node Section::Structure(std::string_view key) {
  const Node* node = Find(key);
  Node copy = node == nullptr ? Node{} : *node;
  SubstituteAll(copy, key);
  return copy;
}

void Section::SubstituteAll(Node& node, std::string_view key) {
  for (Node& child : node.children) SubstituteAll(child, key);
  if (node.kind != Node::Kind::kText) return;
  Take(node, key, Show::kNothing, [&node](std::string_view text) {
    node.text = text;
    return absl::OkStatus();
  });
}

void Section::Require(std::string_view key) {
  if (!Has(key)) Refuse(key, "is missing");
}

void Section::RefuseEmptyList(std::string_view key) {
  const Node* node = Find(key);
  if (node != nullptr && node->kind == Node::Kind::kList && node->children.empty()) {
    Refuse(key, "is empty; name at least one, or leave the key out for all");
  }
}

void Section::Refuse(std::string_view key, std::string_view message) {
  const Node* node = Find(key);
  Report(node == nullptr ? node_.line : node->line, key, message);
}

void Section::Report(int line, std::string_view key, std::string_view message) {
  reading_.mistakes.Add(line, absl::StrCat(prefix_, absl::Utf8SafeCEscape(key), ": ", message));
}

void Section::Reloads(std::string_view key) {
  const std::string name = absl::StrCat(prefix_, key);
  std::erase_if(reading_.values, [&](const auto& item) {
    const bool reloads = item.first == name || item.first.starts_with(name + ".");
    if (reloads) reading_.reloading.push_back(item.first);
    return reloads;
  });
}

void Section::Remember(std::string_view key, std::string value) {
  if (!in_list_) reading_.values[absl::StrCat(prefix_, key)] = std::move(value);
}

}  // namespace oncelog::config
