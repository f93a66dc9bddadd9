// A row as users see it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rollup/figures.h"
#include "rollup/keys.h"

namespace oncelog::rollup {

struct Row {
  std::string key;  // In the table.
  std::optional<Seconds> window;
  std::vector<GroupValue> by;
  std::vector<std::string> values;  // JSON, in the plan's order. None in a row that has ceased to be.
};

Row RenderRow(const Plan& plan, std::string_view key, const v1::Figures& figures);
void AppendRowJson(std::string& out, const Plan& plan, const Row& row);

// Takes the records of the results stream.
using Publish = std::function<void(std::string_view key, std::string_view json)>;
void PublishRow(const Plan& plan, const Row& row, const Publish& publish);

}  // namespace oncelog::rollup
