// Prints each flow's name and the CPU time, in microseconds, that its steps take for an event. See
// tests/bench/steps.py. usage: steps_bench CONFIG EVENTS
#include <ctime>
#include <iostream>

#include "base/file_system.h"
#include "config/load.h"
#include "preview/samples.h"
#include "steps/chain.h"

namespace oncelog {
namespace {

constexpr std::size_t kItemsPerRun = 500;

absl::Status RunAll(steps::Chain& chain, std::span<const steps::Item> all) {
  std::vector<steps::Item> items;
  for (; !all.empty(); all = all.subspan(items.size())) {
    const auto next = all.first(std::min(kItemsPerRun, all.size()));
    items.assign(next.begin(), next.end());
    RETURN_IF_ERROR(chain.Run(items));
    for (const steps::Item& item : items) {
      if (item.fate == steps::Item::Fate::kFailed) return absl::InternalError(item.detail);
    }
  }
  return absl::OkStatus();
}

// The first half of the events only warms up.
absl::Status Measure(const config::Flow& flow, std::span<const steps::Item> items) {
  ASSIGN_OR_RETURN(const auto plan, steps::Plan::Load(flow));
  const std::unique_ptr<steps::Chain> chain = plan->MakeChain(steps::Plan::Part::kBeforeJoin);
  if (!chain) return absl::OkStatus();
  const std::span<const steps::Item> counted = items.subspan(items.size() / 2);
  RETURN_IF_ERROR(RunAll(*chain, items.first(items.size() / 2)));
  const std::clock_t started = std::clock();
  RETURN_IF_ERROR(RunAll(*chain, counted));
  const double seconds = static_cast<double>(std::clock() - started) / CLOCKS_PER_SEC;
  std::cout << flow.name << ' ' << 1e6 * seconds / static_cast<double>(counted.size()) << '\n';
  return absl::OkStatus();
}

absl::Status MeasureAll(const std::string& config_file, const std::string& events_file) {
  ASSIGN_OR_RETURN(const std::string text, config::ReadConfigFile(config_file));
  ASSIGN_OR_RETURN(const config::Loaded loaded, config::Parse(text, config_file));
  ASSIGN_OR_RETURN(const std::string events, FileSystem::Real().ReadWhole(events_file));
  ASSIGN_OR_RETURN(const auto samples, preview::SplitSamples(events));
  ASSIGN_OR_RETURN(const std::string entries, preview::Receive(samples, "shop", loaded.config.access.limits));
  std::vector<steps::Item> items;
  std::string_view rest = entries;
  for (event::Entry entry; event::TakeEntry(rest, entry);) items.push_back({.entry = entry});
  for (const config::Flow& flow : loaded.config.flows) RETURN_IF_ERROR(While(flow.name, Measure(flow, items)));
  return absl::OkStatus();
}

}  // namespace
}  // namespace oncelog

int main(int argc, char** argv) {
  const absl::Status outcome = argc == 3 ? oncelog::MeasureAll(argv[1], argv[2])
                                         : absl::InvalidArgumentError("usage: steps_bench CONFIG EVENTS");
  if (!outcome.ok()) std::cerr << outcome.message() << '\n';
  return outcome.ok() ? 0 : 1;
}
