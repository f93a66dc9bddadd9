#include "config/step_fields.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/json.h"
#include "condition/condition.h"
#include "config/steps.h"

namespace oncelog::config {
namespace {

bool IsEveryElement(const condition::Step& part) { return std::holds_alternative<condition::EveryElement>(part); }

bool IsSamePart(const condition::Step& one, const condition::Step& other) {
  if (one.index() != other.index()) return false;
  if (const auto* name = std::get_if<std::string>(&one)) return *name == std::get<std::string>(other);
  return IsEveryElement(one) || std::get<std::size_t>(one) == std::get<std::size_t>(other);
}

}  // namespace

absl::Status CheckFields(std::string_view text) {
  const absl::StatusOr<condition::Path> path = condition::ParsePath(text);
  RETURN_IF_ERROR(While("a field", path.status()));
  if (std::holds_alternative<std::string>(path->front())) return absl::OkStatus();
  return absl::InvalidArgumentError("a field that starts with a name");
}

absl::Status CheckOneField(std::string_view text) {
  RETURN_IF_ERROR(CheckFields(text));
  if (std::ranges::none_of(*condition::ParsePath(text), IsEveryElement)) return absl::OkStatus();
  return absl::InvalidArgumentError("a field without [*]");
}

absl::Status CheckChangeableFields(std::string_view text) {
  RETURN_IF_ERROR(CheckFields(text));
  if (!step::IsFixed(std::get<std::string>(condition::ParsePath(text)->front()))) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "another field: no step changes fingerprint, source, receivedAt, timestamp or type");
}

absl::Status CheckOneChangeableField(std::string_view text) {
  RETURN_IF_ERROR(CheckOneField(text));
  return CheckChangeableFields(text);
}

absl::Status CheckRenaming(std::string_view from, std::string_view to) {
  for (const std::string_view field : {from, to}) {
    if (const absl::Status refusal = CheckChangeableFields(field); !refusal.ok()) {
      return absl::InvalidArgumentError(absl::StrCat("in place of `", field, "`, expected ", refusal.message()));
    }
  }
  const condition::Path source = *condition::ParsePath(from);
  const condition::Path target = *condition::ParsePath(to);
  const auto [source_rest, target_rest] = std::ranges::mismatch(source, target, IsSamePart);
  const auto is_name = [](const condition::Step& part) { return std::holds_alternative<std::string>(part); };
  if (std::none_of(source_rest, source.end(), IsEveryElement) && std::all_of(target_rest, target.end(), is_name) &&
      is_name(target.back()) && !IsEveryElement(source.back())) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError("inside a list, a field can move only within its element, as a[*].x to a[*].y");
}

bool Covers(const condition::Path& outer, const condition::Path& inner) {
  return std::ranges::mismatch(outer, inner, IsSamePart).in1 == outer.end();
}

std::string ToJson(const Node& node) {
  static const RE2 kBare(R"(true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?)");
  if (node.kind == Node::Kind::kNothing) return "null";
  if (node.kind == Node::Kind::kText) {
    return !node.quoted && RE2::FullMatch(node.text, kBare) ? node.text : JsonString(node.text);
  }
  const bool is_map = node.kind == Node::Kind::kMap;
  const std::string inside = absl::StrJoin(node.children, ",", [is_map](std::string* out, const Node& child) {
    absl::StrAppend(out, is_map ? JsonString(child.key) + ":" : "", ToJson(child));
  });
  return absl::StrCat(is_map ? "{" : "[", inside, is_map ? "}" : "]");
}

}  // namespace oncelog::config
