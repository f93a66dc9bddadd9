#include "config/address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "config/values.h"

namespace oncelog::config {
namespace {

template <class Ip>
std::optional<Ip> ParseIp(int family, const std::string& text) {
  Ip ip{};
  if (text.contains('\0') || ::inet_pton(family, text.c_str(), &ip) != 1) return std::nullopt;
  return ip;
}

std::optional<in_addr> ParseV4(const std::string& text) { return ParseIp<in_addr>(AF_INET, text); }
std::optional<in6_addr> ParseV6(const std::string& text) { return ParseIp<in6_addr>(AF_INET6, text); }

bool IsHostName(std::string_view text) {
  return std::ranges::any_of(text, absl::ascii_isalpha) &&
         std::ranges::all_of(text, [](char c) { return absl::ascii_isalnum(c) || c == '.' || c == '-'; });
}

bool IsDigits(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isdigit); }

}  // namespace

absl::StatusOr<Address> Address::Parse(std::string_view text) {
  if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos && IsDigits(text.substr(colon + 1))) {
    const absl::StatusOr<int> port = ParseNumber(text.substr(colon + 1), 0, 65535);
    const bool bracketed = text.starts_with('[') && text[colon - 1] == ']';
    const std::string host(bracketed ? text.substr(1, colon - 2) : text.substr(0, colon));
    const bool valid = bracketed ? ParseV6(host).has_value() : ParseV4(host) || IsHostName(host);
    if (valid && port.ok()) return Address{.host = host, .port = *port};
  }
  return absl::InvalidArgumentError(
      R"(HOST:PORT, such as "127.0.0.1:8080", "0.0.0.0:8080" or "[::1]:8080", or "" for no listener)");
}

bool Address::loopback() const {
  if (const auto v4 = ParseV4(host)) return ntohl(v4->s_addr) >> 24U == IN_LOOPBACKNET;
  if (const auto v6 = ParseV6(host)) return IN6_IS_ADDR_LOOPBACK(&*v6);
  return host == "localhost";
}

bool Address::wildcard() const { return host == "0.0.0.0" || host == "::"; }

std::string Address::Dialable() const {
  if (host.contains(':')) return absl::StrCat("[", wildcard() ? "::1" : host, "]:", port);
  return absl::StrCat(wildcard() ? "127.0.0.1" : host, ":", port);
}

std::optional<IpAddress> ParseIpAddress(std::string_view text) {
  if (!text.contains(':') && !text.contains('.')) return std::nullopt;
  return ParseIp<IpAddress>(AF_INET6, absl::StrCat(text.contains(':') ? "" : "::ffff:", text));
}

absl::StatusOr<AddressRange> AddressRange::Parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::optional<IpAddress> first = ParseIpAddress(text.substr(0, slash));
  if (first && slash == std::string_view::npos) return AddressRange{*first, 128};
  const int width = text.contains(':') ? 128 : 32;
  const std::string_view digits = text.substr(slash + 1);
  if (const absl::StatusOr<int> bits = ParseNumber(digits, 0, width); first && IsDigits(digits) && bits.ok()) {
    return AddressRange{*first, 128 - width + *bits};
  }
  return absl::InvalidArgumentError("an IP address or a CIDR range, such as 10.0.0.0/8");
}

bool AddressRange::Contains(const IpAddress& address) const {
  for (int i = 0, bits = prefix_bits; bits > 0; ++i, bits -= 8) {
    if ((address[i] ^ first[i]) >> std::max(8 - bits, 0) != 0) return false;
  }
  return true;
}

absl::Status CheckAddressRange(std::string_view text) { return AddressRange::Parse(text).status(); }

}  // namespace oncelog::config
