#include "front/routes.h"

#include <algorithm>
#include <array>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_split.h"
#include "http/message.h"

namespace oncelog::front {
namespace {

using Kind = Route::Kind;

constexpr auto kTypes = std::to_array<std::string_view>({"track", "page", "screen", "identify", "group", "alias"});

}  // namespace

Route FindRoute(std::string_view path) {
  const absl::InlinedVector<std::string_view, 4> parts = absl::StrSplit(path, '/', absl::SkipEmpty());
  const auto is = [&parts](std::initializer_list<std::string_view> names) { return std::ranges::equal(parts, names); };

  if (is({"v1", "batch"}) || is({"v1", "import"})) return {.kind = Kind::kBatch};
  if (is({"v1", "b"})) return {.kind = Kind::kBatch, .from_device = true};
  if (is({"beacon", "v1", "batch"})) return {.kind = Kind::kBatch, .from_device = true, .blind = true};
  for (const std::string_view type : kTypes) {
    if (is({"v1", type})) return {.kind = Kind::kEvent, .type = type};
    if (is({"v1", type.substr(0, 1)})) return {.kind = Kind::kEvent, .type = type, .from_device = true};
    if (is({"v1", "pixel", type})) return {.kind = Kind::kPixel, .type = type, .from_device = true, .blind = true};
  }
  if (is({"v1", "m"})) return {.kind = Kind::kTelemetry};
  if (is({"v1", "policy"})) return {.kind = Kind::kPolicy};
  if (is({"oncelog.js"})) return {.kind = Kind::kScript};
  if (is({"sourceConfig"})) return {.kind = Kind::kRudderSettings};
  if (parts.size() == 4 && is({"v1", "projects", parts[2], "settings"})) {
    return {.kind = Kind::kSegmentSettings, .write_key = http::PercentDecode(parts[2])};
  }
  return {};
}

}  // namespace oncelog::front
