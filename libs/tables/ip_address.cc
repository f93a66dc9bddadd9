#include "tables/ip_address.h"

#include <arpa/inet.h>

#include <algorithm>

#include "absl/strings/ascii.h"

namespace oncelog::tables {

std::optional<IpAddress> IpAddress::Parse(std::string_view text) {
  const std::string trimmed(absl::StripAsciiWhitespace(text));
  IpAddress address{.is_v4 = !trimmed.contains(':')};
  if (trimmed.contains('\0') ||
      inet_pton(address.is_v4 ? AF_INET : AF_INET6, trimmed.c_str(), address.bytes.data()) != 1) {
    return std::nullopt;
  }
  constexpr std::array<std::uint8_t, 12> kMapped = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  if (std::equal(kMapped.begin(), kMapped.end(), address.bytes.begin())) {
    std::copy_n(address.bytes.begin() + kMapped.size(), 4, address.bytes.begin());
    address.is_v4 = true;
  }
  return address;
}

std::string IpAddress::ToString() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(is_v4 ? AF_INET : AF_INET6, bytes.data(), text.data(), text.size());
}

}  // namespace oncelog::tables
