// truncate_ip and ip_to_integer.
#include <algorithm>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "steps/step.h"
#include "tables/ip_address.h"

namespace oncelog::steps {
namespace {

using tables::IpAddress;

// Nothing for null or an empty string. Anything else that is no address fails the record.
std::optional<IpAddress> AddressIn(const Node& node, const Field& field, Record& record) {
  if (node.is_null() || node.Text() == "") return std::nullopt;
  const std::optional<IpAddress> address = IpAddress::Parse(node.Text().value_or(""));
  if (!address) record.Fail("invalid_ip", absl::StrCat(field.text, " is not an IP address."));
  return address;
}

std::string Truncated(IpAddress address, int bits) {
  for (std::uint8_t& byte : address.bytes) {
    byte &= 0xFF00U >> std::clamp(bits, 0, 8);
    bits -= 8;
  }
  return address.ToString();
}

std::string AsDigits(const IpAddress& address) {
  absl::uint128 number = 0;
  for (const std::uint8_t byte : std::span(address.bytes).first(address.size())) number = (number << 8) | byte;
  return address.is_v4 ? absl::StrCat(absl::Uint128Low64(number)) : absl::StrCat(number);
}

}  // namespace

Loaded LoadStep(const config::step::TruncateIp& settings, const config::Flow& /*flow*/) {
  return Applying([settings, field = Field(settings.field)](Record& record) {
    record.body().Visit(field.path, [&](Node& node) {
      if (const std::optional<IpAddress> address = AddressIn(node, field, record)) {
        node.SetString(Truncated(*address, address->is_v4 ? settings.v4_bits : settings.v6_bits));
      }
    });
  });
}

Loaded LoadStep(const config::step::IpToInteger& settings, const config::Flow& /*flow*/) {
  const Field into(settings.into.empty() ? settings.field : settings.into);
  return Applying([into, field = Field(settings.field)](Record& record) {
    const Node* node = record.body().Find(field.path);
    const std::optional<IpAddress> address = node == nullptr ? std::nullopt : AddressIn(*node, field, record);
    if (address) record.Put(into, AsDigits(*address));
  });
}

}  // namespace oncelog::steps
