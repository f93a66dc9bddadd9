#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "config/address.h"
#include "http/message.h"

namespace oncelog::front {

// The proxies whose word on a client's address is believed.
class Proxies {
 public:
  // Each is an IP address or a CIDR range.
  static absl::StatusOr<Proxies> Parse(std::span<const std::string> ranges);

  // Follows X-Forwarded-For, or else Forwarded, back from `peer` to the first hop that is not a trusted proxy. What
  // lies before that hop is the client's own claim. `peer` may have a port; the result has none.
  std::string ClientAddress(std::string_view peer, std::span<const http::Field> headers) const;

 private:
  bool Trusts(std::string_view host) const;

  std::vector<config::AddressRange> ranges_;
};

}  // namespace oncelog::front
