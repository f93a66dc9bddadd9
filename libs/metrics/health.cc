#include "metrics/health.h"

#include "absl/strings/str_cat.h"

namespace oncelog::metrics {

Health::Probe::Probe(Health& health, std::string part, Options options)
    : health_(health), part_(std::move(part)), options_(options), last_report_(health.clock_.Steady()) {
  const std::scoped_lock lock(health_.mutex_);
  health_.probes_.push_back(this);
}

Health::Probe::~Probe() {
  const std::scoped_lock lock(health_.mutex_);
  health_.probes_.remove(this);
}

void Health::Probe::Working() {
  const std::scoped_lock lock(health_.mutex_);
  started_ = true;
  problem_.clear();
  last_report_ = health_.clock_.Steady();
}

void Health::Probe::Failing(std::string_view problem) {
  const std::scoped_lock lock(health_.mutex_);
  problem_ = problem;
}

void Health::Probe::Halted(std::string_view problem) {
  const std::scoped_lock lock(health_.mutex_);
  started_ = true;
  problem_ = problem;
}

std::vector<Health::Finding> Health::Unhealthy() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Finding> findings;
  for (const Probe* probe : probes_) {
    const Duration silence = clock_.Steady() - probe->last_report_;
    if (!probe->problem_.empty()) {
      findings.push_back({.part = probe->part_, .problem = probe->problem_});
    } else if (silence > probe->options_.patience) {
      findings.push_back({.part = probe->part_, .problem = absl::StrCat("no progress for ", silence / 1s, " s")});
    }
  }
  return findings;
}

std::vector<Health::Finding> Health::Unready() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Finding> findings;
  for (const Probe* probe : probes_) {
    if (probe->options_.needed_for_ready && !probe->started_) {
      findings.push_back({.part = probe->part_, .problem = probe->problem_.empty() ? "starting" : probe->problem_});
    }
  }
  return findings;
}

}  // namespace oncelog::metrics
