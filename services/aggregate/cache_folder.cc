#include "aggregate/cache_folder.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/logging.h"
#include "topology/aggregates.h"

namespace oncelog::aggregate {

absl::Status CacheFolder::Claim() {
  constexpr int kProcessesMax = 64;
  for (int number = 0; !lock_; ++number) {
    folder_ = root_ / absl::StrCat(number);
    RETURN_IF_ERROR(files_.MakeFolder(folder_));
    auto lock = files_.LockFolder(folder_);
    if (absl::IsFailedPrecondition(lock.status()) && number < kProcessesMax) continue;
    ASSIGN_OR_RETURN(lock_, std::move(lock));
  }
  return absl::OkStatus();
}

absl::StatusOr<Path> CacheFolder::PathOf(const config::Aggregate& aggregate) {
  RETURN_IF_ERROR(Claim());
  return folder_ / topology::AggregateId(aggregate);
}

void CacheFolder::Sweep(const config::Config& config) {
  if (!files_.List(root_).ok() || !Claim().ok()) return;
  for (const std::string& id : files_.List(folder_).value_or(std::vector<std::string>())) {
    if (std::ranges::contains(topology::AggregatesOf(config), id, topology::AggregateId)) continue;
    std::error_code error;
    if (std::filesystem::is_directory(folder_ / id, error)) std::filesystem::remove_all(folder_ / id, error);
    if (error) logging::Warn("cannot free an aggregate's local copy", {{"error", error.message()}});
  }
}

}  // namespace oncelog::aggregate
