#include "condition/condition.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "condition/order.h"
#include "condition/predicates.h"

namespace oncelog::condition {
namespace {

struct Operator {
  std::string_view token;
  Relation relation;
  bool orders = false;
  bool negated = false;
  bool takes_list = false;
};

constexpr Relation kEqual = [](std::partial_ordering order) { return std::is_eq(order); };

// A token comes before those that start it.
constexpr auto kOperators = std::to_array<Operator>({
    {.token = "==", .relation = kEqual},
    {.token = "!=", .relation = kEqual, .negated = true},
    {.token = "in", .relation = kEqual, .takes_list = true},
    {.token = "<=", .relation = [](std::partial_ordering order) { return std::is_lteq(order); }, .orders = true},
    {.token = ">=", .relation = [](std::partial_ordering order) { return std::is_gteq(order); }, .orders = true},
    {.token = "<", .relation = [](std::partial_ordering order) { return std::is_lt(order); }, .orders = true},
    {.token = ">", .relation = [](std::partial_ordering order) { return std::is_gt(order); }, .orders = true},
});

Test Negate(Test test) {
  return [test = std::move(test)](Subject& subject) { return !test(subject); };
}

// `decisive` is the result that one part imposes on the whole: true for `or`, false for `and`.
Test Join(std::vector<Test> parts, bool decisive) {
  if (parts.size() == 1) return std::move(parts.front());
  return [parts = std::move(parts), decisive](Subject& subject) {
    return std::ranges::any_of(parts, [&](const Test& part) { return part(subject) == decisive; }) == decisive;
  };
}

class Parser {
 public:
  Parser(std::string_view text, int tests_max) : scanner_(text), tests_max_(tests_max) {}

  absl::StatusOr<Test> Whole() {
    ASSIGN_OR_RETURN(Test test, Alternatives(0));
    if (!scanner_.at_end()) return scanner_.Expected("`and`, `or` or the end");
    return test;
  }

 private:
  absl::StatusOr<Test> Alternatives(int depth) {
    std::vector<Test> parts;
    do {
      ASSIGN_OR_RETURN(parts.emplace_back(), Requirements(depth));
    } while (scanner_.Take("or") || scanner_.Take("||"));
    return Join(std::move(parts), /*decisive=*/true);
  }

  absl::StatusOr<Test> Requirements(int depth) {
    std::vector<Test> parts;
    do {
      ASSIGN_OR_RETURN(parts.emplace_back(), Term(depth));
    } while (scanner_.Take("and") || scanner_.Take("&&"));
    return Join(std::move(parts), /*decisive=*/false);
  }

  absl::StatusOr<Test> Term(int depth) {
    if (depth > kNestingMax) return scanner_.Error(absl::StrCat("nested more than ", kNestingMax, " deep"));
    if (scanner_.Take("not") || scanner_.Take("!")) {
      ASSIGN_OR_RETURN(Test test, Term(depth + 1));
      return Negate(std::move(test));
    }
    if (!scanner_.Take("(")) return FieldTest();
    ASSIGN_OR_RETURN(Test test, Alternatives(depth + 1));
    RETURN_IF_ERROR(scanner_.Expect(")"));
    return test;
  }

  // Without its parenthesis, `version` or `exists` is a field like any other.
  bool TakeCall(std::string_view function) {
    Scanner ahead = scanner_;
    if (!ahead.Take(function) || !ahead.Take("(")) return false;
    scanner_ = ahead;
    return true;
  }

  absl::StatusOr<Test> FieldTest() {
    if (++tests_ > tests_max_) {
      return scanner_.Error(absl::StrCat("more than ", tests_max_, " tests; list a field's values with `in [...]`"));
    }
    const bool is_exists = TakeCall("exists");
    const bool is_version = !is_exists && TakeCall("version");
    ASSIGN_OR_RETURN(Path path, scanner_.TakePath());
    if (is_exists || is_version) RETURN_IF_ERROR(scanner_.Expect(")"));
    if (is_exists) return Exists(std::move(path));
    const bool negated = scanner_.Take("not");
    ASSIGN_OR_RETURN(Test test, is_version ? Comparison(std::move(path), true) : Operation(std::move(path)));
    return negated ? Negate(std::move(test)) : std::move(test);
  }

  absl::StatusOr<Test> Operation(Path path) {
    if (scanner_.Take("contains")) {
      ASSIGN_OR_RETURN(const Literal part, scanner_.TakeLiteral());
      return Contains(std::move(path), part);
    }
    if (scanner_.Take("startsWith")) {
      ASSIGN_OR_RETURN(std::string start, scanner_.TakeString());
      return StartsWith(std::move(path), std::move(start));
    }
    if (scanner_.Take("endsWith")) {
      ASSIGN_OR_RETURN(std::string end, scanner_.TakeString());
      return EndsWith(std::move(path), std::move(end));
    }
    return scanner_.Take("matches") ? Pattern(std::move(path)) : Comparison(std::move(path), false);
  }

  absl::StatusOr<Test> Pattern(Path path) {
    const Scanner at = scanner_;
    if (++patterns_ > kPatternsMax) return at.Error(absl::StrCat("more than ", kPatternsMax, " patterns"));
    ASSIGN_OR_RETURN(const std::string pattern, scanner_.TakeString());
    absl::StatusOr<Test> test = MatchesPattern(std::move(path), pattern);
    if (!test.ok()) return at.Error(test.status().message());
    return test;
  }

  absl::StatusOr<Test> Comparison(Path path, bool of_versions) {
    for (const Operator& op : kOperators) {
      if (!scanner_.Take(op.token)) continue;
      ASSIGN_OR_RETURN(std::vector<Literal> literals, Operands(op, of_versions));
      Test test = of_versions ? CompareVersion(std::move(path), op.relation, std::move(literals))
                              : Compare(std::move(path), op.relation, literals);
      return op.negated ? Negate(std::move(test)) : std::move(test);
    }
    return scanner_.Expected(of_versions ? "==, !=, <, <=, >, >= or in"
                                         : "==, !=, <, <=, >, >=, in, contains, startsWith, endsWith or matches");
  }

  absl::StatusOr<std::vector<Literal>> Operands(const Operator& op, bool of_versions) {
    std::vector<Literal> literals;
    if (op.takes_list) RETURN_IF_ERROR(scanner_.Expect("["));
    do {
      ASSIGN_OR_RETURN(literals.emplace_back(), Operand(op, of_versions));
    } while (op.takes_list && scanner_.Take(","));
    if (op.takes_list) RETURN_IF_ERROR(scanner_.Expect("]"));
    return literals;
  }

  absl::StatusOr<Literal> Operand(const Operator& op, bool is_version) {
    const Scanner at = scanner_;
    absl::StatusOr<Literal> literal = scanner_.TakeLiteral();
    if (is_version && (!literal.ok() || literal->kind != Value::Kind::kString || !Version::Parse(literal->text))) {
      return at.Error(R"(expected a version in quotes, such as "7.10.0")");
    }
    if (literal.ok() && op.orders && (literal->kind == Value::Kind::kNull || literal->kind == Value::Kind::kBool)) {
      return at.Error("only numbers and strings have an order");
    }
    return literal;
  }

  Scanner scanner_;
  int tests_max_;
  int tests_ = 0;
  int patterns_ = 0;
};

absl::Status CheckLength(std::string_view text) {
  if (text.size() <= kTextBytesMax) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("column 1: longer than ", kTextBytesMax, " bytes"));
}

}  // namespace

absl::StatusOr<Condition> Condition::Parse(std::string_view text, int tests_max) {
  RETURN_IF_ERROR(CheckLength(text));
  ASSIGN_OR_RETURN(Test test, Parser(text, tests_max).Whole());
  Condition condition;
  condition.test_ = std::make_shared<const Test>(std::move(test));
  return condition;
}

absl::StatusOr<Path> ParsePath(std::string_view text) {
  RETURN_IF_ERROR(CheckLength(text));
  Scanner scanner(text);
  ASSIGN_OR_RETURN(Path path, scanner.TakePath());
  if (!scanner.at_end()) return scanner.Expected("the end");
  return path;
}

}  // namespace oncelog::condition
