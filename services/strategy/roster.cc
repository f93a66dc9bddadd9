#include "strategy/roster.h"

#include <netdb.h>

#include <algorithm>
#include <array>

#include "absl/cleanup/cleanup.h"
#include "base/logging.h"
#include "config/address.h"

namespace oncelog::strategy {

absl::StatusOr<std::set<std::string>> ResolveHost(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), nullptr, &hints, &list); error != 0) {
    return absl::UnavailableError(::gai_strerror(error));
  }
  const absl::Cleanup free = [list] { ::freeaddrinfo(list); };
  std::set<std::string> ips;
  for (const addrinfo* found = list; found != nullptr; found = found->ai_next) {
    std::array<char, NI_MAXHOST> ip{};
    if (::getnameinfo(found->ai_addr, found->ai_addrlen, ip.data(), ip.size(), nullptr, 0, NI_NUMERICHOST) == 0) {
      ips.emplace(ip.data());
    }
  }
  return ips;
}

void Roster::Refresh(const config::Follow& settings) {
  if (std::exchange(dialing_, settings.dialing) != settings.dialing) listed_.clear();
  std::erase_if(listed_, [&](const auto& entry) { return !std::ranges::contains(settings.nodes, entry.first); });
  for (const std::string& node : settings.nodes) RefreshOne(node, listed_[node]);
}

void Roster::RefreshOne(const std::string& node, Listed& listed) {
  const config::Address address = *config::Address::Parse(node);
  const absl::StatusOr<std::set<std::string>> ips = resolve_(address.host);
  if (std::exchange(listed.resolves, ips.ok()) && !ips.ok()) {
    logging::Warn("cannot resolve an access node", {{"node", node}, {"error", ips.status().message()}});
  }
  if (!ips.ok()) return;
  // A node leaves DNS before it stops, and its last events are still to come.
  std::erase_if(listed.links,
                [&](const auto& entry) { return !ips->contains(entry.first) && !entry.second->connected(); });
  config::Dialing dialing = dialing_;
  if (dialing.server_name.empty()) dialing.server_name = address.host;
  for (const std::string& ip : *ips) {
    std::unique_ptr<Link>& link = listed.links[ip];
    if (!link) link = connect_(config::Address{.host = ip, .port = address.port}.Dialable(), dialing);
  }
}

}  // namespace oncelog::strategy
