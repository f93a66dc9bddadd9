#include "topology/aggregates.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace oncelog::topology {

std::span<const config::Aggregate> AggregatesOf(const config::Config& config) {
  return config.aggregates ? config.aggregates->all : std::span<const config::Aggregate>();
}

std::string AggregateId(const config::Aggregate& aggregate) {
  return absl::StrCat(aggregate.name, ".", aggregate.Version());
}

std::string_view AggregateIdOfTask(std::string_view task) {
  if (!absl::ConsumePrefix(&task, "aggregate.")) return {};
  return task.substr(0, task.find('.', task.find('.') + 1));
}

std::string Partials(std::string_view id) { return absl::StrCat("partials.", id); }
std::string Totals(std::string_view id) { return absl::StrCat("totals.", id); }
std::string Results(std::string_view name) { return absl::StrCat("results.", name); }
std::string PartialGroup(std::string_view id) { return absl::StrCat("aggregate.", id, ".partial"); }
std::string TotalGroup(std::string_view id) { return absl::StrCat("aggregate.", id, ".total"); }

std::vector<stream::Spec> StreamsOfAggregate(const config::Aggregate& aggregate, const config::Fanout& fanout) {
  const std::string id = AggregateId(aggregate);
  return {
      {.name = Partials(id), .partitions = aggregate.partitions, .compress = true},
      {.name = Totals(id), .partitions = aggregate.partitions, .keep = stream::Keep::kUntilTrimmed, .compress = true},
      {.name = Results(aggregate.name), .partitions = fanout.partitions, .compress = true},
  };
}

bool IsConfiguredAggregate(const config::Config& config, std::string_view task) {
  return std::ranges::contains(AggregatesOf(config), AggregateIdOfTask(task), AggregateId);
}

std::vector<stream::Spec> AggregateStreams(const config::Config& config) {
  std::vector<stream::Spec> specs;
  for (const config::Aggregate& aggregate : AggregatesOf(config)) {
    std::ranges::move(StreamsOfAggregate(aggregate, config.fanout), std::back_inserter(specs));
  }
  return specs;
}

}  // namespace oncelog::topology
