#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "config/aggregates.h"
#include "config/rules.h"
#include "config/settings.h"
#include "config/step_fields.h"

namespace oncelog::config {
namespace {

using AggregateFunction = AggregateValue::Function;

// Together these keep a row's state and its JSON within one record.
constexpr std::size_t kGroupFieldsMax = 8;
constexpr std::size_t kAggregateValuesMax = 32;
constexpr std::size_t kPercentileFieldsMax = 4;
constexpr int kTopEntriesMax = 500;

constexpr int kLastDaysMax = 1'000;
constexpr std::array<std::string_view, 4> kWindowNames = {"all", "minute", "hour", "day"};

bool ReadAggregateFunction(const std::string& name, AggregateValue& value) {
  static const std::map<std::string, AggregateFunction> kPlain = {
      {"count", AggregateFunction::kCount},       {"sum", AggregateFunction::kSum},
      {"min", AggregateFunction::kMin},           {"max", AggregateFunction::kMax},
      {"mean", AggregateFunction::kMean},         {"avg", AggregateFunction::kMean},
      {"distinct", AggregateFunction::kDistinct}, {"approx_distinct", AggregateFunction::kApproxDistinct}};
  if (const auto plain = kPlain.find(name); plain != kPlain.end()) {
    value.function = plain->second;
    return true;
  }
  if (double percent = 50; name == "median" || RE2::FullMatch(name, R"(p(\d{1,3}(?:\.\d{1,3})?))", &percent)) {
    value.function = AggregateFunction::kPercentile;
    value.rank = static_cast<int>(std::lround(percent * kWholeRank / 100));
    return value.rank <= kWholeRank;
  }
  value.function = AggregateFunction::kTop;
  return RE2::FullMatch(name, R"(top([1-9]\d{0,5}))", &value.size);
}

absl::StatusOr<AggregateValue> ParseAggregateValue(const std::string& name, const std::string& text) {
  AggregateValue value{.name = name, .text = text};
  std::string function;
  const bool known = RE2::FullMatch(text, R"(\s*([\w.]+)\s*(?:\(\s*(.*?)\s*\))?\s*)", &function, &value.field) &&
                     ReadAggregateFunction(absl::AsciiStrToLower(function), value);
  if (value.field == "*") value.field.clear();
  if (!known || (value.field.empty() && value.function != AggregateFunction::kCount)) {
    return absl::InvalidArgumentError(
        "expected count, or a function of one field f: count(f), sum(f), min(f), max(f), mean(f), a percentile such "
        "as p95(f), a top list such as top10(f), distinct(f) or approx_distinct(f)");
  }
  if (!value.field.empty()) RETURN_IF_ERROR(While("expected", CheckOneField(value.field)));
  return value;
}

void DeclareAggregateValues(Section& section, Aggregate& aggregate) {
  std::map<std::string, std::string> written;
  section.Pairs("values", written, [&aggregate](const std::string& name, const std::string& text) -> absl::Status {
    if (!RE2::FullMatch(name, R"([A-Za-z_][\w-]{0,62})")) {
      return absl::InvalidArgumentError(
          "a value's name has up to 63 ASCII letters, digits, `_` and `-`, from a letter");
    }
    ASSIGN_OR_RETURN(aggregate.values.emplace_back(), ParseAggregateValue(name, text));
    return absl::OkStatus();
  });
  std::ranges::sort(aggregate.values, {}, &AggregateValue::name);
  std::set<std::string> percentile_fields;
  int top_entries = 0;
  for (const AggregateValue& value : aggregate.values) {
    if (value.function == AggregateFunction::kPercentile) percentile_fields.insert(value.field);
    top_entries += value.size;
  }
  if (written.empty() || written.size() > kAggregateValuesMax) {
    section.Refuse("values", absl::StrCat("needs from 1 to ", kAggregateValuesMax, " values, such as {pv: count}"));
  }
  if (percentile_fields.size() > kPercentileFieldsMax) {
    section.Refuse("values", absl::StrCat("may have percentiles of at most ", kPercentileFieldsMax, " fields"));
  }
  if (top_entries > kTopEntriesMax) {
    section.Refuse("values", absl::StrCat("its top lists may have at most ", kTopEntriesMax, " entries together"));
  }
}

absl::Status ReadAggregateWindow(std::string_view written, Aggregate& aggregate) {
  const std::string text = absl::AsciiStrToLower(written);
  if (const auto* const name = std::ranges::find(kWindowNames, text); name != kWindowNames.end()) {
    aggregate.window = static_cast<Aggregate::Window>(name - kWindowNames.begin());
    return absl::OkStatus();
  }
  aggregate.window = Aggregate::Window::kLastDays;
  if (RE2::FullMatch(text, R"(last[ _]([1-9]\d{0,5})[ _]?(?:d|days?))", &aggregate.days) &&
      aggregate.days <= kLastDaysMax) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("minute, hour, day, all, or `last N days` with N from 1 to ", kLastDaysMax));
}

// A path, or `localtime`, would mean something else on each machine.
absl::Status CheckAggregateTimeZone(std::string_view name) {
  absl::TimeZone zone;
  if (RE2::FullMatch(name, R"([A-Z][\w/+-]*)") && absl::LoadTimeZone(name, &zone)) return absl::OkStatus();
  return absl::InvalidArgumentError("a name from the machine's time zone database, such as Europe/Berlin or UTC");
}

void DeclareAggregateWindow(Section& section, Aggregate& aggregate) {
  section.Value("window", [&aggregate](std::string_view text) { return ReadAggregateWindow(text, aggregate); });
  section.Text("time_zone", aggregate.time_zone, CheckAggregateTimeZone);
  static constexpr std::array kDaysKept = {0, 7, 90, 400, 0};
  aggregate.keep = std::chrono::days(kDaysKept[std::to_underlying(aggregate.window)]);
  if (section.Has("keep") && aggregate.keep == 0s) section.Refuse("keep", "is for windows of a minute, hour or day");
  section.Time("keep", aggregate.keep, 1s, std::chrono::days(3650));
}

void DeclareAggregate(Section& section, const Config& config, std::set<std::string>& names, Aggregate& aggregate) {
  section.Require("name");
  section.Text("name", aggregate.name, Unique(CheckFlowName, names, "a name that no other aggregate has"));
  section.Require("flow");
  section.Text("flow", aggregate.flow, [&config](std::string_view name) {
    const bool exists = std::ranges::contains(config.flows, name, &Flow::name);
    return exists ? absl::OkStatus() : absl::InvalidArgumentError("the name of a flow in `flows`");
  });
  section.Text("where", aggregate.where, CheckCondition);
  std::set<std::string> fields;
  section.List("by", aggregate.by, Unique(CheckOneField, fields, "each field once"));
  if (aggregate.by.size() > kGroupFieldsMax) {
    section.Refuse("by", absl::StrCat("may have at most ", kGroupFieldsMax, " fields"));
  }
  DeclareAggregateWindow(section, aggregate);
  DeclareAggregateValues(section, aggregate);
  section.Number("partitions", aggregate.partitions, 1, 256);
  section.Time("refresh", aggregate.refresh, 0s, 1min);
}

}  // namespace

std::string Aggregate::WindowText() const {
  if (window == Window::kLastDays) return absl::StrCat("last ", days, " days");
  return std::string(kWindowNames[std::to_underlying(window)]);
}

std::string Aggregate::Version() const {
  std::uint64_t hash = 0;
  const auto add = [&hash](const auto&... parts) { ((hash = StableHash(absl::StrCat(parts), hash)), ...); };
  add(flow, where, WindowText(), time_zone, partitions, by.size());
  for (const std::string& field : by) add(field);
  for (const AggregateValue& value : values) {
    add(value.name, static_cast<int>(value.function), value.field, value.rank, value.size);
  }
  return absl::StrCat(absl::Hex(static_cast<std::uint32_t>(hash), absl::kZeroPad8));
}

void DeclareAggregates(Section& root, Config& config) {
  std::vector<Aggregate> all;
  std::set<std::string> names;
  root.Items("aggregates", [&](Section& section) { DeclareAggregate(section, config, names, all.emplace_back()); });
  if (!all.empty()) config.aggregates.Emplace().all = std::move(all);
}

}  // namespace oncelog::config
