// The streams and tasks of aggregates. Each version of a definition has its own, but for the results.
#pragma once

#include <span>

#include "config/aggregates.h"
#include "topology/topology.h"

namespace oncelog::topology {

std::span<const config::Aggregate> AggregatesOf(const config::Config& config);

// "<name>.<version>"
std::string AggregateId(const config::Aggregate& aggregate);
// Empty for any other task.
std::string_view AggregateIdOfTask(std::string_view task);

std::string Partials(std::string_view id);
std::string Totals(std::string_view id);
std::string Results(std::string_view name);
std::vector<stream::Spec> StreamsOfAggregate(const config::Aggregate& aggregate, const config::Fanout& fanout);

// A task's name is its group's, a dot and its partition.
std::string PartialGroup(std::string_view id);
std::string TotalGroup(std::string_view id);

}  // namespace oncelog::topology
