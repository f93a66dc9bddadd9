#pragma once

#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "config/source_policy.h"
#include "front/rate_limit.h"
#include "http/budget.h"
#include "metrics/metrics.h"

namespace oncelog::front {

struct Source {
  Source(std::string_view source_name, config::SourcePolicy source_policy, const std::shared_ptr<http::Budget>& whole,
         bool is_alone);

  std::string name;
  config::SourcePolicy policy;
  bool alone;  // The only source, which need leave no room for others.
  std::shared_ptr<http::Budget> in_flight;
  std::shared_ptr<RateLimit> rate_limit;  // Null: none.
  metrics::Counter& accepted;
};

// Which source each write key belongs to. Thread-safe.
class Sources {
 public:
  explicit Sources(std::shared_ptr<http::Budget> in_flight)
      : in_flight_(std::move(in_flight)), unnamed_(std::make_shared<http::Budget>(in_flight_)) {}

  // From one thread at a time. A source whose settings stay the same keeps its counts.
  void Reload(const config::Config& config);
  // Null for a key that is not valid.
  std::shared_ptr<const Source> Find(std::string_view write_key) const;
  // For the bodies of requests whose head names no source.
  std::shared_ptr<http::Budget> UnnamedInFlight() const;

 private:
  using ByText = absl::flat_hash_map<std::string, std::shared_ptr<const Source>>;

  const std::shared_ptr<http::Budget> in_flight_;
  const std::shared_ptr<http::Budget> unnamed_;
  mutable std::shared_mutex mutex_;
  ByText by_key_;
  ByText by_name_;
};

}  // namespace oncelog::front
