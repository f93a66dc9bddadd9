#include "http/router.h"

#include <mutex>

namespace oncelog::http {

Router::Registration Router::Add(Route route) {
  const std::scoped_lock lock(mutex_);
  const auto place = routes_.insert(routes_.end(), std::move(route));
  return {&*place, [this, place](void*) {
            const std::scoped_lock removing(mutex_);
            routes_.erase(place);
          }};
}

bool Router::With(const Request& request, const std::function<void(const Route&)>& use) const {
  const std::string_view method = request.method == "HEAD" ? "GET" : std::string_view(request.method);
  const std::shared_lock lock(mutex_);
  const Route* best = nullptr;
  for (const Route& route : routes_) {
    const bool fits = route.method == method && request.Path().starts_with(route.prefix);
    if (fits && (best == nullptr || route.prefix.size() > best->prefix.size())) best = &route;
  }
  if (best != nullptr) use(*best);
  return best != nullptr;
}

}  // namespace oncelog::http
