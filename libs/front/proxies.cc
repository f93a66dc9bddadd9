#include "front/proxies.h"

#include <arpa/inet.h>

#include <algorithm>
#include <optional>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace oncelog::front {
namespace {

using Address = Proxies::Address;

std::optional<Address> ParseAddress(std::string_view host) {
  const std::string text = absl::StrCat(host.contains(':') ? "" : "::ffff:", host);
  Address address{};
  if (host.contains('\0') || (!host.contains(':') && !host.contains('.'))) return std::nullopt;
  if (inet_pton(AF_INET6, text.c_str(), address.data()) != 1) return std::nullopt;
  return address;
}

bool SharePrefix(const Address& one, const Address& other, int bits) {
  for (std::size_t i = 0; bits > 0; ++i, bits -= 8) {
    if ((one[i] ^ other[i]) >> std::max(8 - bits, 0) != 0) return false;
  }
  return true;
}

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
  for (const std::string& range : ranges) {
    const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(range, absl::MaxSplits('/', 1));
    const std::optional<Address> first = ParseAddress(parts.first);
    const int width = parts.first.contains(':') ? 128 : 32;
    int bits = width;
    if (!first || (range.contains('/') && !absl::SimpleAtoi(parts.second, &bits)) || bits < 0 || bits > width) {
      return absl::InvalidArgumentError(
          absl::StrCat("access.trusted_proxies: \"", range, "\" is neither an IP address nor a CIDR range"));
    }
    proxies.ranges_.push_back({*first, 128 - width + bits});
  }
  return proxies;
}

std::string Proxies::ClientAddress(std::string_view peer, std::span<const http::Field> headers) const {
  std::string_view client = HostOf(peer);
  if (!Trusts(client)) return std::string(client);
  for (const std::string_view hop : Hops(headers) | std::views::reverse) {
    if (!ParseAddress(HostOf(hop))) break;
    client = HostOf(hop);
    if (!Trusts(client)) break;
  }
  return std::string(client);
}

bool Proxies::Trusts(std::string_view host) const {
  const std::optional<Address> address = ranges_.empty() ? std::nullopt : ParseAddress(host);
  return address && std::ranges::any_of(ranges_, [&](const Range& range) {
           return SharePrefix(*address, range.first, range.prefix_bits);
         });
}

}  // namespace oncelog::front
