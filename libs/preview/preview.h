// Runs flows over a few events in memory, for `oncelog check`.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "config/config.h"
#include "preview/samples.h"
#include "steps/chain.h"

namespace oncelog::preview {

// The counts and dead letters include those of access and of the flows that this one reads from.
struct Result {
  std::vector<std::string> records;
  std::vector<std::string> dead_letters;
  int not_selected = 0;
  int dropped = 0;
  int repeats = 0;
};

class Preview {
 public:
  // `config` must outlive it.
  explicit Preview(const config::Config& config) : config_(config) {}

  // Loads the flow's files, once.
  absl::StatusOr<steps::Plan*> PlanOf(const config::Flow& flow);
  // An empty `source` means the first that the flow selects.
  absl::StatusOr<Result> Run(const config::Flow& flow, const std::vector<Sample>& samples, std::string_view source);

 private:
  const config::Flow* ParentOf(const config::Flow& flow) const;
  absl::StatusOr<std::string_view> ChooseSource(const config::Flow& flow, std::string_view given) const;
  // From the entries that access wrote to those of the flow's queue.
  absl::StatusOr<std::string> QueueOf(const config::Flow& flow, const std::string& received, Result& result);

  const config::Config& config_;
  std::map<std::string, std::shared_ptr<steps::Plan>> plans_;
};

}  // namespace oncelog::preview
