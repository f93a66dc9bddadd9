#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace oncelog::tables {

struct IpAddress {
  // An IPv4 address inside an IPv6 one, as `::ffff:1.2.3.4`, is taken as IPv4.
  static std::optional<IpAddress> Parse(std::string_view text);

  std::size_t size() const { return is_v4 ? 4 : 16; }
  std::string ToString() const;

  bool is_v4 = false;
  std::array<std::uint8_t, 16> bytes{};  // The first size() of them, in network order.
};

}  // namespace oncelog::tables
