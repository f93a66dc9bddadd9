#include "fanout/audit_watch.h"

#include <algorithm>

#include "base/logging.h"
#include "base/sleep.h"
#include "metrics/metrics.h"

namespace oncelog::fanout {
namespace {

// Measuring a long backlog takes long; resting this many times as long keeps the audit from competing with it.
constexpr int kRestFactor = 10;

void Set(const std::string& name, const std::string& help, const metrics::Labels& labels, auto value) {
  metrics::GetGauge(name, help, labels).Set(static_cast<double>(value));
}

}  // namespace

AuditWatch::AuditWatch(const runtime::Context& context)
    : context_(context),
      config_(std::make_shared<const config::Config>(context.config)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void AuditWatch::Run(const std::stop_token& stop) {
  const Duration interval = context_.config.audit_interval;
  std::optional<audit::Auditor> auditor;
  for (Duration rest = interval; Sleep(rest, stop);) {
    const SteadyTime began = context_.clock.Steady();
    if (!auditor) auditor.emplace(context_.log, 1h, context_.clock);
    if (auto report = auditor->Run(*config_.load(), false); report.ok()) {
      Publish(*std::move(report));
    } else {
      logging::Warn("cannot audit", {{"error", report.status().message()}});
      auditor.reset();
    }
    rest = std::max(interval, kRestFactor * (context_.clock.Steady() - began));
  }
}

void AuditWatch::Publish(audit::Report report) {
  for (const std::string& flow : std::exchange(published_flows_, {})) {
    if (!std::ranges::contains(report.flows, flow, &audit::Balance::flow)) report.flows.push_back({.flow = flow});
  }
  for (const audit::Balance& balance : report.flows) {
    published_flows_.insert(balance.flow);
    for (const auto& [term, events] : balance.Terms()) {
      Set("audit_events", "The audit's terms over the last hour", {{"flow", balance.flow}, {"term", std::string(term)}},
          events);
    }
    Set("audit_unexplained_events", "Lost (above zero) or doubled (below) in the last hour", {{"flow", balance.flow}},
        balance.unexplained());
  }
  Set("audit_mismatches", "Stages and minutes of the last hour that do not add up", {}, report.mismatches.size());
  Set("audit_incomplete", "Silent nodes, and flows that have not started", {}, report.incomplete.size());
  Set("audit_timestamp_seconds", "When the audit last ran", {}, ToSeconds(context_.clock.Now().time_since_epoch()));
}

}  // namespace oncelog::fanout
