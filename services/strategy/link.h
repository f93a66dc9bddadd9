#pragma once

#include <memory>
#include <string>

#include "config/strategy.h"
#include "strategy/hub.h"

namespace oncelog::strategy {

// Follows whichever access node answers at one address, and connects again whenever that fails.
class Link {
 public:
  // `address` is "IP:PORT". `hub` must outlive the result.
  static std::unique_ptr<Link> Start(std::string address, config::Dialing dialing, Hub& hub);
  virtual ~Link() = default;

  virtual bool connected() const = 0;
};

}  // namespace oncelog::strategy
