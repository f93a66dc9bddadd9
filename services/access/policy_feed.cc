#include "access/policy_feed.h"

#include "base/logging.h"
#include "catalog/records.h"

namespace oncelog::access {

PolicyFeed::PolicyFeed(const runtime::Context& context, front::Front& front)
    : files_(context.files),
      copy_path_(Path(context.config.data_dir) / "traffic-policy"),
      front_(front),
      catalog_(catalog::Catalog::Follow(context.log)),
      copy_(catalog::EncodeTraffic({})) {
  // The embedded log is never away, so its policy can hold from the first request.
  if (!context.config.kafka) catalog_->Latest().IgnoreError();
  if (absl::StatusOr<std::string> bytes = files_.ReadWhole(copy_path_); bytes.ok()) {
    copy_ = *std::move(bytes);
    if (const absl::StatusOr<catalog::Snapshot> kept = catalog::DecodeTraffic(copy_); kept.ok()) {
      front_.SetPolicy(*kept);
    } else {
      logging::Warn("cannot use the copy of the traffic policy", {{"error", kept.status().message()}});
    }
  }
  Refresh();
}

void PolicyFeed::Refresh() {
  std::shared_ptr<const catalog::Snapshot> current = catalog_->Current();
  if (current == handed_) return;
  handed_ = std::move(current);
  if (std::string copy = catalog::EncodeTraffic(*handed_); copy != copy_) {
    copy_ = std::move(copy);
    if (const absl::Status status = files_.ReplaceDurably(copy_path_, copy_); !status.ok()) {
      logging::Warn("cannot keep a copy of the traffic policy", {{"error", status.message()}});
    }
  }
  front_.SetPolicy(*handed_);
}

}  // namespace oncelog::access
