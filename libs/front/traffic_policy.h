#pragma once

#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "catalog/change.h"
#include "front/document.h"
#include "tracking/upload.h"

namespace oncelog::front {

// How full the node, or a rate limit, may be for a request to be taken.
constexpr double kLowCeiling = 0.5;
constexpr double kNormalCeiling = 0.9;  // Only if some name is core; nothing is kept back for nobody.

// The catalog's priorities and policy, as access uses them. Immutable.
class TrafficPolicy {
 public:
  explicit TrafficPolicy(const catalog::Snapshot& snapshot);

  // That of its most important event: a request is taken or refused whole.
  double CeilingOf(const tracking::Upload& upload, std::string_view route_type) const;
  // What SDKs fetch.
  const Document& document() const { return document_; }

 private:
  absl::flat_hash_map<std::string, catalog::Priority> priorities_;  // Without the normal ones.
  bool has_core_ = false;
  Document document_;
};

}  // namespace oncelog::front
