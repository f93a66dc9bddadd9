#pragma once

#include <functional>
#include <map>
#include <set>

#include "strategy/link.h"

namespace oncelog::strategy {

// The IP addresses of a host, from the system's resolver.
absl::StatusOr<std::set<std::string>> ResolveHost(const std::string& host);

// Keeps a link to each address that the listed nodes resolve to. For one thread.
class Roster {
 public:
  using Resolve = std::function<absl::StatusOr<std::set<std::string>>(const std::string& host)>;
  using Connect = std::function<std::unique_ptr<Link>(const std::string& address, const config::Dialing& dialing)>;

  Roster(Resolve resolve, Connect connect) : resolve_(std::move(resolve)), connect_(std::move(connect)) {}

  void Refresh(const config::Follow& settings);

 private:
  struct Listed {
    std::map<std::string, std::unique_ptr<Link>> links;  // By IP address.
    bool resolves = true;
  };

  void RefreshOne(const std::string& node, Listed& listed);

  const Resolve resolve_;
  const Connect connect_;
  config::Dialing dialing_;
  std::map<std::string, Listed> listed_;
};

}  // namespace oncelog::strategy
