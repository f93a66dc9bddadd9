// The tests of a single field.
#pragma once

#include <compare>
#include <string>
#include <vector>

#include "condition/scanner.h"

namespace oncelog::condition {

// Whether the order of a field's value and a literal is the one asked for.
using Relation = bool (*)(std::partial_ordering);

// These hold if the relation does for any of the literals.
Test Compare(Path path, Relation relation, const std::vector<Literal>& literals);
Test CompareVersion(Path path, Relation relation, std::vector<Literal> versions);

Test Exists(Path path);
Test Contains(Path path, const Literal& part);
Test StartsWith(Path path, std::string start);
Test EndsWith(Path path, std::string end);
// InvalidArgument if RE2 refuses `pattern`, or it is too large.
absl::StatusOr<Test> MatchesPattern(Path path, const std::string& pattern);

}  // namespace oncelog::condition
