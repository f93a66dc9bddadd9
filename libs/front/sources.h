#pragma once

#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "config/config.h"
#include "metrics/metrics.h"

namespace oncelog::front {

struct Source {
  explicit Source(std::string_view source_name);

  std::string name;
  metrics::Counter& accepted;
};

// Which source each write key belongs to. Thread-safe.
class Sources {
 public:
  void Reload(const config::Config& config);
  // Null for a key that is not valid.
  std::shared_ptr<const Source> Find(std::string_view write_key) const;

 private:
  using ByKey = absl::flat_hash_map<std::string, std::shared_ptr<const Source>>;

  mutable std::shared_mutex mutex_;
  ByKey by_key_;
};

}  // namespace oncelog::front
