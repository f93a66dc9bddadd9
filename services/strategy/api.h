#pragma once

#include <memory>

#include "config/strategy.h"
#include "strategy/hub.h"

namespace oncelog::strategy {

// The service oncelog.v1.Strategy, on a server of its own. Each subscriber has a thread. Destroying it ends the calls.
class Api {
 public:
  // Listens before it returns. `hub` must outlive the result.
  static absl::StatusOr<std::unique_ptr<Api>> Start(const config::Strategy& settings, Hub& hub);
  virtual ~Api() = default;

  // Ends the calls whose token is gone or changed.
  virtual void SetTokens(const std::vector<config::FeedToken>& tokens) = 0;
};

}  // namespace oncelog::strategy
