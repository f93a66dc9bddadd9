#include "condition/predicates.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/bytes.h"
#include "condition/order.h"

namespace oncelog::condition {
namespace {

using Kind = Value::Kind;

// RE2 takes time in proportion to the text and, at worst, to this.
constexpr int kPatternInstructionsMax = 2'000;

template <class Holds>
Test OfValue(Path path, Holds holds) {
  return [path = std::move(path), holds = std::move(holds)](Subject& subject) { return subject.Any(path, holds); };
}

template <class Holds>
Test OfString(Path path, Holds holds) {
  return OfValue(std::move(path),
                 [holds = std::move(holds)](Value value) { return value.kind == Kind::kString && holds(value.text); });
}

}  // namespace

Test Compare(Path path, Relation relation, const std::vector<Literal>& literals) {
  std::vector<Number> numbers;
  std::vector<Literal> others;
  for (const Literal& literal : literals) {
    if (literal.kind == Kind::kNumber) {
      numbers.push_back(*Number::Parse(literal.text));
    } else {
      others.push_back(literal);
    }
  }
  return OfValue(std::move(path), [relation, numbers = std::move(numbers), others = std::move(others)](Value value) {
    if (value.kind == Kind::kNumber) {
      const std::optional<Number> number = Number::Parse(value.text);
      return number && std::ranges::any_of(numbers, [&](const Number& other) { return relation(*number <=> other); });
    }
    return std::ranges::any_of(
        others, [&](const Literal& other) { return value.kind == other.kind && relation(value.text <=> other.text); });
  });
}

Test CompareVersion(Path path, Relation relation, std::vector<Literal> versions) {
  return OfValue(std::move(path), [relation, versions = std::move(versions)](Value value) {
    const std::optional<Version> version = Version::Parse(value.text);
    return version && std::ranges::any_of(versions, [&](const Literal& other) {
             return relation(*version <=> *Version::Parse(other.text));
           });
  });
}

Test Exists(Path path) {
  return OfValue(std::move(path), [](Value /*value*/) { return true; });
}

Test Contains(Path path, const Literal& part) {
  Path elements = path;
  elements.emplace_back(EveryElement{});
  Test in_array = Compare(std::move(elements), [](std::partial_ordering order) { return std::is_eq(order); }, {part});
  if (part.kind != Kind::kString) return in_array;
  Test in_string = OfString(std::move(path), [part = part.text](std::string_view text) { return text.contains(part); });
  return [in_string = std::move(in_string), in_array = std::move(in_array)](Subject& subject) {
    return in_string(subject) || in_array(subject);
  };
}

Test StartsWith(Path path, std::string start) {
  return OfString(std::move(path),
                  [start = std::move(start)](std::string_view text) { return text.starts_with(start); });
}

Test EndsWith(Path path, std::string end) {
  return OfString(std::move(path), [end = std::move(end)](std::string_view text) { return text.ends_with(end); });
}

absl::StatusOr<Test> MatchesPattern(Path path, const std::string& pattern) {
  RE2::Options options(RE2::Quiet);
  options.set_never_capture(true);
  options.set_max_mem(kMiB);
  auto compiled = std::make_shared<const RE2>(pattern, options);
  if (!compiled->ok()) return absl::InvalidArgumentError(absl::StrCat("bad pattern: ", compiled->error()));
  if (compiled->ProgramSize() > kPatternInstructionsMax) return absl::InvalidArgumentError("this pattern is too large");
  return OfString(std::move(path), [compiled](std::string_view text) { return RE2::PartialMatch(text, *compiled); });
}

}  // namespace oncelog::condition
