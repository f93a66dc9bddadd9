#include "monitor/rates.h"

#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "base/logging.h"

namespace oncelog::monitor {
namespace {

// A window stays open until the doubt about its edges is this small a part of it.
constexpr int kWindowPerLag = 4;

std::string KindOf(Anomaly anomaly) {
  constexpr std::array kKinds = {"none", "stop", "drop", "spike"};
  return kKinds.at(std::to_underlying(anomaly));
}

void Signal(const std::string& source, const std::string& name, Anomaly anomaly, bool firing) {
  if (anomaly == Anomaly::kNone) return;
  metrics::GetGauge("monitor_rate_alert", "1 while a name has stopped, dropped or spiked",
                    {{"source", source}, {"event", name}, {"kind", KindOf(anomaly)}})
      .Set(firing ? 1 : 0);
  if (!firing) logging::Info("rate alert over", {{"source", source}, {"event", name}, {"kind", KindOf(anomaly)}});
}

}  // namespace

Rates::Source::Source(const std::string& name)
    : names([name](const std::string& value) -> metrics::Counter& {
        return metrics::GetCounter("monitor_events_total", "Events by name", {{"source", name}, {"event", value}});
      }),
      versions([name](const std::string& value) -> metrics::Counter& {
        return metrics::GetCounter("monitor_version_events_total", "Events by app version, estimated under load",
                                   {{"source", name}, {"version", value}});
      }) {}

Rates::Source& Rates::SourceOf(std::string_view name) {
  const auto found = sources_.find(name);
  return (found != sources_.end() ? found : sources_.emplace(name, std::string(name)).first)->second;
}

void Rates::AddName(std::string_view source, std::string_view name, double events, const Rules& rules) {
  SourceOf(source).names.Add(name, events, rules.settings.max_names, rules.known_names.contains(name));
}

void Rates::AddVersion(std::string_view source, std::string_view version, double events, const Rules& rules) {
  SourceOf(source).versions.Add(version, events, rules.settings.max_versions);
}

void Rates::Advance(SteadyTime time, Duration lag, const Rules& rules) {
  const Duration length = time - window_start_;
  if (length < std::max(rules.settings.alerts.window, kWindowPerLag * std::max(lag, lag_at_start_))) return;
  Judge(length, rules);
  window_start_ = time;
  lag_at_start_ = lag;
}

void Rates::Judge(Duration length, const Rules& rules) {
  for (auto& [source, rates] : sources_) {
    rates.versions.CloseWindow(rules.settings.max_versions);
    for (const auto& [name, events] : rates.names.CloseWindow(rules.settings.max_names)) {
      Watch& watch = rates.watches[name];
      const double expected = watch.trend.per_second() * ToSeconds(length);
      const Anomaly anomaly = watch.trend.Judge(events, length, rules.settings.alerts);
      if (anomaly == watch.anomaly) continue;
      Signal(source, name, std::exchange(watch.anomaly, anomaly), false);
      Signal(source, name, anomaly, true);
      if (anomaly == Anomaly::kNone) continue;
      logging::Warn("rate alert", {{"source", source},
                                   {"event", name},
                                   {"kind", KindOf(anomaly)},
                                   {"events", absl::StrCat(std::llround(events))},
                                   {"expected", absl::StrCat(std::llround(expected))}});
    }
  }
}

void Rates::Interrupt(SteadyTime time, const Rules& rules) {
  for (auto& [source, rates] : sources_) rates.names.CloseWindow(rules.settings.max_names);
  window_start_ = time;
  lag_at_start_ = {};
}

void Rates::ForgetTrends() {
  for (auto& [source, rates] : sources_) {
    for (const auto& [name, watch] : std::exchange(rates.watches, {})) Signal(source, name, watch.anomaly, false);
  }
}

}  // namespace oncelog::monitor
