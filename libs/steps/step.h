// The kinds of step. Loading one prepares what the flow's chains share, and returns how each makes its own copy.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "config/steps.h"
#include "steps/record.h"

namespace oncelog::steps {

// For one thread.
class Step {
 public:
  virtual ~Step() = default;

  // How many records it would like at once.
  virtual std::size_t batch() const { return 1; }
  // Comes before Apply is called for each of `records`. An error ends the chain's run.
  virtual absl::Status Prepare(std::span<Record* const> /*records*/) { return absl::OkStatus(); }
  virtual void Apply(Record& record) = 0;
};

using MakeStep = std::function<std::unique_ptr<Step>()>;
using Loaded = absl::StatusOr<MakeStep>;

// Makes a `Kind` from copies of `arguments`.
template <class Kind, class... Arguments>
MakeStep Making(Arguments... arguments) {
  return [... arguments = std::move(arguments)] { return std::make_unique<Kind>(arguments...); };
}

// For a step that keeps nothing between records.
MakeStep Applying(std::function<void(Record&)> apply);

Loaded LoadStep(const config::step::JoinPlace& settings, const config::Flow& flow);
Loaded LoadStep(const config::step::Choose& settings, const config::Flow& flow);
Loaded LoadStep(const config::step::Sample& settings, const config::Flow& flow);
Loaded LoadStep(const config::step::Pick& settings, const config::Flow& flow);
Loaded LoadStep(const config::step::Conceal& settings, const config::Flow& flow);
Loaded LoadStep(const config::step::Rename& settings, const config::Flow& flow);
Loaded LoadStep(const config::step::Default& settings, const config::Flow& flow);
Loaded LoadStep(const config::step::Cast& settings, const config::Flow& flow);
Loaded LoadStep(const config::step::Normalise& settings, const config::Flow& flow);
Loaded LoadStep(const config::step::TruncateIp& settings, const config::Flow& flow);
Loaded LoadStep(const config::step::IpToInteger& settings, const config::Flow& flow);
Loaded LoadStep(const config::step::Url& settings, const config::Flow& flow);
Loaded LoadStep(const config::step::UserAgent& settings, const config::Flow& flow);
Loaded LoadStep(const config::step::Geo& settings, const config::Flow& flow);
Loaded LoadStep(const config::step::Bots& settings, const config::Flow& flow);
Loaded LoadStep(const config::step::Lookup& settings, const config::Flow& flow);

}  // namespace oncelog::steps
