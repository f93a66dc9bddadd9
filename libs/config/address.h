#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"

namespace oncelog::config {

// "HOST:PORT", with an IPv6 host in brackets.
struct Address {
  std::string host;  // Without the brackets.
  int port = 0;

  // The error's message says what is allowed.
  static absl::StatusOr<Address> Parse(std::string_view text);

  // Whether only this machine can connect.
  bool loopback() const;
  // Whether it stands for every address of the machine.
  bool wildcard() const;
  // "HOST:PORT" at which a client on this machine reaches the listener.
  std::string Dialable() const;
};

// IPv6, with IPv4 mapped into it.
using IpAddress = std::array<std::uint8_t, 16>;
std::optional<IpAddress> ParseIpAddress(std::string_view text);

// An IP address or a CIDR range.
struct AddressRange {
  IpAddress first{};
  int prefix_bits = 0;

  // The error's message says what is allowed.
  static absl::StatusOr<AddressRange> Parse(std::string_view text);

  bool Contains(const IpAddress& address) const;
};

// OK for an IP address or a CIDR range.
absl::Status CheckAddressRange(std::string_view text);

}  // namespace oncelog::config
