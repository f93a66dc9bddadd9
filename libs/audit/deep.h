#pragma once

#include "audit/books.h"
#include "audit/report.h"
#include "config/config.h"

namespace oncelog::audit {

// Compares what a flow's queue really holds with the ledger, and names the events behind its mismatches, those that
// `report` has already included.
absl::Status InspectQueue(stream::Log& log, const config::Flow& flow, const Books& books, Report& report);

}  // namespace oncelog::audit
