// Lets services put their own paths on a port that they share.
#pragma once

#include <list>
#include <memory>
#include <shared_mutex>
#include <string>

#include "http/server.h"

namespace oncelog::http {

// Thread-safe.
class Router {
 public:
  enum class Needs : std::uint8_t { kNothing, kReadToken, kEditToken };

  struct Route {
    std::string method;  // GET covers HEAD.
    std::string prefix;  // Of the path. The longest that fits wins.
    Needs needs = Needs::kEditToken;
    Handler handler;
  };
  // Destroying it takes the route away, once no call of its handler is under way.
  using Registration = std::shared_ptr<void>;

  [[nodiscard]] Registration Add(Route route);
  // Calls `use` with the route of `request`. False if there is none.
  bool With(const Request& request, const std::function<void(const Route&)>& use) const;

 private:
  mutable std::shared_mutex mutex_;
  std::list<Route> routes_;
};

}  // namespace oncelog::http
