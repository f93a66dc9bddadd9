#pragma once

#include <string_view>

#include "config/config.h"
#include "importer/decoder.h"
#include "importer/mapping.h"
#include "importer/options.h"

namespace oncelog::importer {

// `log_format` is "combined", "common" or as LogPattern::Compile takes it.
absl::StatusOr<Format> LogFormat(std::string_view log_format, Mapping mapping, const Notify& notify);
// `options` and `notify` must outlive the format.
Format CsvFormat(Mapping mapping, const Options& options, const Notify& notify);
Format JsonLinesFormat(Mapping mapping, const config::Limits& limits);

}  // namespace oncelog::importer
