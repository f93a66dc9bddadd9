#include "topology/topology.h"

namespace oncelog::topology {

bool IsConfiguredAggregate(const config::Config&, std::string_view) { return false; }
std::vector<stream::Spec> AggregateStreams(const config::Config&) { return {}; }

}  // namespace oncelog::topology
