#include "console/pipeline.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "block/frame.h"
#include "stage/operations.h"
#include "topology/topology.h"

namespace oncelog::console {
namespace {

using Line = v1::LedgerLine;

// Totals begin at a whole hour this long ago. A backlog of older events moves without showing in the rates.
constexpr auto kCountedTime = 6h;
constexpr std::int64_t kChartMinutes = 60;
constexpr std::size_t kMismatchesShown = 20;

Json DescribeTask(const audit::Books& books, const std::string& task, const v1::Checkpoint& checkpoint) {
  std::map<stage::Term, std::int64_t> totals;
  for (const auto& [account, sheet] : books.AccountsOf(task)) totals[account.first] += sheet.Total();
  const auto queue = std::ranges::find(checkpoint.inputs(), v1::Input::KIND_QUEUE, &v1::Input::kind);
  return Json::Object({
      {"name", task},
      {"queue", queue == checkpoint.inputs().end() ? "" : queue->stream()},
      {"watermark", checkpoint.has_watermark() ? Json(FromMicros(checkpoint.watermark())) : Json()},
      {"halted", checkpoint.gap().skip() ? "" : checkpoint.gap().reason()},
      {"wrote", totals[Line::TERM_WROTE]},
      {"delivered", totals[Line::TERM_DELIVERED]},
      {"duplicates", totals[Line::TERM_DUPLICATE]},
      {"deadLetters", totals[Line::TERM_DEAD_LETTER]},
  });
}

Json DescribeSources(const config::Config& config, const audit::Sheet& accepted, std::int64_t last_minute) {
  std::map<std::string, std::uint64_t> totals;
  for (const config::Source& source : config.sources) totals[source.name] = 0;
  for (const auto& [cell, tally] : accepted.cells) totals[cell.source] += tally.count;
  totals.erase(std::string(event::kVerifySource));

  std::vector<Json> sources;
  for (const auto& [source, total] : totals) {
    std::vector<Json> minutes;
    for (std::int64_t minute = last_minute - kChartMinutes + 1; minute <= last_minute; ++minute) {
      minutes.emplace_back(accepted.At({.minute = minute, .source = source}).count);
    }
    sources.push_back(Json::Object({{"name", source}, {"accepted", total}, {"minutes", minutes}}));
  }
  return sources;
}

Json DescribeFlows(const config::Config& config) {
  std::vector<Json> flows;
  flows.reserve(config.flows.size());
  for (const config::Flow& flow : config.flows) {
    flows.push_back(Json::Object(
        {{"name", flow.name}, {"events", flow.selection.events}, {"from", flow.from}, {"grey", flow.grey}}));
  }
  return flows;
}

// Fanout's edge counts run from the first day of the install.
bool HasCarriedEvents(const stage::Checkpoints& cut) {
  const auto has_events = [](const v1::Output& out) {
    return out.count() > 0 && out.stream() != topology::kSystemPool;
  };
  return std::ranges::any_of(cut | std::views::values, [&](const v1::Checkpoint& checkpoint) {
    return checkpoint.has_fanout() && std::ranges::any_of(checkpoint.outputs(), has_events);
  });
}

Json DescribeBalance(const audit::Balance& balance) {
  std::vector<Json::Member> members = {{"flow", balance.flow}, {"unexplained", balance.unexplained()}};
  for (const auto& [term, count] : balance.Terms()) members.emplace_back(term, count);
  return Json::Object(members);
}

}  // namespace

Answer Pipeline::Describe(const config::Config& config) {
  return pacer_.Ask("", [&] { return Read(config); });
}

Answer Pipeline::Read(const config::Config& config) {
  const WallTime since = std::chrono::floor<std::chrono::hours>(Clock::System().Now() - kCountedTime);
  RETURN_IF_ERROR(books_.Update(std::max(books_.first_minute(), block::MinuteOf(since))));
  const WallTime now = Clock::System().Now();
  ASSIGN_OR_RETURN(const stage::Checkpoints checkpoints, checkpoints_.Read());

  std::vector<Json> nodes;
  for (const stage::NodeStatus& node : stage::NodesOf(books_.cut())) {
    if (!node.retired) nodes.push_back(Json::Object({{"name", node.node}, {"watermark", node.watermark}}));
  }
  std::vector<Json> tasks;
  for (const auto& [task, checkpoint] : checkpoints) {
    if (checkpoint.has_relay() || !topology::IsConfigured(config, task)) continue;
    tasks.push_back(DescribeTask(books_, task, checkpoint));
  }
  const audit::Sheet accepted = books_.Sum("relay.", Line::TERM_ACCEPTED);
  return Json::Object({{"now", now},
                       {"since", block::StartOfMinute(books_.first_minute())},
                       {"watermarkSeconds", ToSeconds(config.watermark_interval)},
                       {"empty", accepted.Total() == 0 && !HasCarriedEvents(books_.cut())},
                       {"sources", DescribeSources(config, accepted, block::MinuteOf(now))},
                       {"flows", DescribeFlows(config)},
                       {"nodes", nodes},
                       {"tasks", tasks}});
}

Answer Balance::Describe(const config::Config& config) {
  return pacer_.Ask("", [&] { return Read(config); });
}

Answer Balance::Read(const config::Config& config) {
  ASSIGN_OR_RETURN(const audit::Report report, auditor_.Run(config, false));
  std::vector<Json> flows;
  std::ranges::transform(report.flows, std::back_inserter(flows), DescribeBalance);
  std::vector<Json> mismatches;
  for (const audit::Mismatch& mismatch : report.mismatches | std::views::take(kMismatchesShown)) {
    mismatches.push_back(Json::Object({{"stage", mismatch.stage},
                                       {"flow", mismatch.flow},
                                       {"source", mismatch.source},
                                       {"minute", mismatch.minute},
                                       {"detail", mismatch.detail}}));
  }
  return Json::Object(
      {{"from", report.from}, {"flows", flows}, {"mismatches", mismatches}, {"incomplete", report.incomplete}});
}

}  // namespace oncelog::console
