#include "tracking/upload.h"

#include <cstring>
#include <utility>

#include "tracking/parser.h"

namespace oncelog::tracking {
namespace {

// In the order of Key.
constexpr auto kNames = std::to_array<std::string_view>(
    {"type",        "event",      "userId",       "anonymousId", "messageId", "timestamp",  "originalTimestamp",
     "sentAt",      "context",    "integrations", "traits",      "_metadata", "writeKey",   "source",
     "fingerprint", "receivedAt", "batch",        "ip",          "direct",    "historical", "violations"});
static_assert(kNames.size() == std::to_underlying(Key::kOther));

template <std::size_t I>
[[gnu::always_inline]] inline bool IsName(std::string_view name) {
  constexpr std::string_view kName = kNames[I];
  return name.size() == kName.size() && std::memcmp(name.data(), kName.data(), kName.size()) == 0;
}

// Unrolled, so that each comparison is with a constant.
template <std::size_t... I>
Key FindKey(std::string_view name, std::index_sequence<I...>) {
  Key key = Key::kOther;
  std::ignore = ((IsName<I>(name) && (key = static_cast<Key>(I), true)) || ...);
  return key;
}

}  // namespace

Key KeyOf(std::string_view name) { return FindKey(name, std::make_index_sequence<kNames.size()>()); }

std::string_view Upload::Text(std::string_view value) const {
  if (value.empty()) return {};
  if (value.front() == '"') {
    const std::string_view content = value.substr(1, value.size() - 2);
    return has_escapes ? Unescape(content, *arena) : content;
  }
  return value.front() == '-' || (value.front() >= '0' && value.front() <= '9') ? value : std::string_view();
}

}  // namespace oncelog::tracking
