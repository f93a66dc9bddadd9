#pragma once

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

// OK for an IP address or a CIDR range.
absl::Status CheckAddressRange(std::string_view text);

}  // namespace oncelog::config
