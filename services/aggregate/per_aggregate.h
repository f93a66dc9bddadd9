#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>

#include "aggregate/cache_folder.h"
#include "base/logging.h"
#include "rollup/plan.h"
#include "runtime/service.h"
#include "topology/aggregates.h"

namespace oncelog::aggregate {

// Keeps one `Part` running for each configured aggregate. A reload restarts only those that changed.
template <class Part>
class PerAggregate : public runtime::Service {
 public:
  PerAggregate(const runtime::Context& context, std::string_view folder)
      : context_(context), folder_(context.files, Path(context.config.data_dir) / folder) {}

  absl::Status Apply(const config::Config& config) {
    const auto wanted = topology::AggregatesOf(config);
    Parts next = parts();
    const auto is_outdated = [&](const auto& item) {
      return !std::ranges::contains(wanted, item.second->plan().aggregate);
    };
    for (const auto& item : next) {
      if (is_outdated(item)) item.second->Stop(SteadyTime());
    }
    std::erase_if(next, is_outdated);
    for (const config::Aggregate& aggregate : wanted) {
      if (next.contains(aggregate.name)) continue;
      ASSIGN_OR_RETURN(const Path folder, folder_.PathOf(aggregate));
      next[aggregate.name] = std::make_shared<Part>(context_, config, aggregate, folder);
    }
    Replace(std::move(next));
    folder_.Sweep(config);
    return absl::OkStatus();
  }

  void Reload(const config::Config& config) override {
    if (const absl::Status status = Apply(config); !status.ok()) {
      logging::Error("cannot start an aggregate", {{"error", status.message()}});
    }
  }

  // An aggregate halts alone, unless it hangs.
  absl::Status Fault() const override {
    for (const auto& [name, part] : parts()) RETURN_IF_ERROR(part->CheckPulse());
    return absl::OkStatus();
  }

  void Stop(SteadyTime deadline) {
    for (const auto& [name, part] : parts()) part->Stop(deadline);
  }

  void Drain(SteadyTime deadline) override {
    Stop(deadline);
    Replace({});
  }

  using Parts = std::map<std::string, std::shared_ptr<Part>, std::less<>>;  // By name.
  // Thread-safe.
  Parts parts() const {
    const std::scoped_lock lock(mutex_);
    return parts_;
  }

 private:
  // Waits for the threads of the old parts, unless a query still holds them.
  void Replace(Parts next) {
    const std::scoped_lock lock(mutex_);
    parts_.swap(next);
  }

  const runtime::Context& context_;
  CacheFolder folder_;
  mutable std::mutex mutex_;
  Parts parts_;
};

}  // namespace oncelog::aggregate
