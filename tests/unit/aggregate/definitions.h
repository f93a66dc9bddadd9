#pragma once

#include "absl/strings/str_cat.h"
#include "config/load.h"
#include "support/checks.h"

namespace oncelog::aggregate {

// A configuration with one aggregate, which has `settings` besides its name and flow.
inline absl::StatusOr<config::Loaded> LoadWith(std::string_view settings) {
  return config::Parse(absl::StrCat("sources: [{name: shop, write_keys: [wk_test_123]}]\nflows: [{name: all}]\n",
                                    "aggregates: [{name: a, flow: all, ", settings, "}]"),
                       "test.yaml");
}

}  // namespace oncelog::aggregate
