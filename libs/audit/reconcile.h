#pragma once

#include "audit/books.h"
#include "audit/report.h"
#include "config/config.h"

namespace oncelog::audit {

// Checks each stage and each edge between two, cell by cell, and fills the report's balances and mismatches.
absl::Status Reconcile(stream::Log& log, const config::Config& config, const Books& books, Report& report);

// Adds a mismatch like `where` for each cell in which the two differ.
void Compare(const Sheet& expected, const Sheet& found, std::string_view expected_are, Mismatch where, Report& report);

}  // namespace oncelog::audit
