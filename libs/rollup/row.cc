#include "rollup/row.h"

#include "absl/strings/str_cat.h"
#include "base/json.h"

namespace oncelog::rollup {
namespace {

void AppendWindowAndGroup(std::string& out, const Plan& plan, const Row& row) {
  if (row.window) {
    absl::StrAppend(&out, R"({"window":")", FormatWindow(*row.window), R"(","by":{)");
  } else {
    out += R"({"window":null,"by":{)";
  }
  for (std::size_t i = 0; i < row.by.size(); ++i) {
    if (i > 0) out += ',';
    AppendJsonString(out, plan.aggregate.by[i]);
    absl::StrAppend(&out, ":", row.by[i].Json());
  }
  out += '}';
}

void AppendValues(std::string& out, const Plan& plan, const Row& row) {
  out += R"(,"values":)";
  for (std::size_t i = 0; i < row.values.size(); ++i) {
    out += i == 0 ? '{' : ',';
    AppendJsonString(out, plan.aggregate.values[i].name);
    absl::StrAppend(&out, ":", row.values[i]);
  }
  out += row.values.empty() ? "null" : "}";
}

}  // namespace

Row RenderRow(const Plan& plan, std::string_view key, const v1::Figures& figures) {
  Row row{.key = std::string(key), .by = SplitGroup(GroupOfRowKey(key))};
  if (plan.calendar.tumbling()) row.window = WindowOfKey(key);
  if (plan.calendar.rolling()) row.window = figures.first_day();
  for (std::size_t i = 0; i < plan.aggregate.values.size(); ++i) row.values.push_back(RenderValue(plan, i, figures));
  return row;
}

void AppendRowJson(std::string& out, const Plan& plan, const Row& row) {
  AppendWindowAndGroup(out, plan, row);
  AppendValues(out, plan, row);
  out += '}';
}

void PublishRow(const Plan& plan, const Row& row, const Publish& publish) {
  std::string json;
  AppendWindowAndGroup(json, plan, row);
  // A row of the last N days stays the same row as its window moves.
  const std::size_t key_start = plan.calendar.tumbling() ? 1 : json.find(R"("by")");
  const std::string key = absl::StrCat("{", std::string_view(json).substr(key_start), "}");
  AppendValues(json, plan, row);
  absl::StrAppend(&json, R"(,"version":")", plan.version, R"("})");
  publish(key, json);
}

}  // namespace oncelog::rollup
