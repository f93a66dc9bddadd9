#include "front/proxies.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace oncelog::front {
namespace {

// Drops the quotes, brackets and port that a hop may be written with.
std::string_view HostOf(std::string_view hop) {
  hop = absl::StripSuffix(absl::StripPrefix(absl::StripAsciiWhitespace(hop), "\""), "\"");
  if (absl::ConsumePrefix(&hop, "[")) return hop.substr(0, hop.find(']'));
  return std::ranges::count(hop, ':') == 1 ? hop.substr(0, hop.find(':')) : hop;
}

std::vector<std::string_view> ListOf(std::string_view name, std::span<const http::Field> headers) {
  std::vector<std::string_view> list;
  for (const http::Field& header : headers) {
    if (!absl::EqualsIgnoreCase(header.name, name)) continue;
    for (const std::string_view item : absl::StrSplit(header.value, ',')) list.push_back(item);
  }
  return list;
}

std::string_view ForwardedFor(std::string_view element) {
  for (std::string_view pair : absl::StrSplit(element, ';')) {
    pair = absl::StripAsciiWhitespace(pair);
    if (absl::StartsWithIgnoreCase(pair, "for=")) return pair.substr(4);
  }
  return {};
}

std::vector<std::string_view> Hops(std::span<const http::Field> headers) {
  std::vector<std::string_view> hops = ListOf("X-Forwarded-For", headers);
  if (!hops.empty()) return hops;
  hops = ListOf("Forwarded", headers);
  std::ranges::transform(hops, hops.begin(), ForwardedFor);
  return hops;
}

}  // namespace

absl::StatusOr<Proxies> Proxies::Parse(std::span<const std::string> ranges) {
  Proxies proxies;
  for (const std::string& text : ranges) {
    const absl::StatusOr<config::AddressRange> range = config::AddressRange::Parse(text);
    RETURN_IF_ERROR(While(absl::StrCat("access.trusted_proxies has \"", text, "\"; expected"), range.status()));
    proxies.ranges_.push_back(*range);
  }
  return proxies;
}

std::string Proxies::ClientAddress(std::string_view peer, std::span<const http::Field> headers) const {
  std::string_view client = HostOf(peer);
  if (!Trusts(client)) return std::string(client);
  for (const std::string_view hop : Hops(headers) | std::views::reverse) {
    if (!config::ParseIpAddress(HostOf(hop))) break;
    client = HostOf(hop);
    if (!Trusts(client)) break;
  }
  return std::string(client);
}

bool Proxies::Trusts(std::string_view host) const {
  const auto address = ranges_.empty() ? std::nullopt : config::ParseIpAddress(host);
  return address && std::ranges::any_of(ranges_, [&](const auto& range) { return range.Contains(*address); });
}

}  // namespace oncelog::front
