#include "cli/serve.h"

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "admin/http_port.h"
#include "base/logging.h"
#include "cli/config_watch.h"
#include "cli/process_tuning.h"
#include "cli/setup.h"
#include "metrics/metrics.h"
#include "topology/topology.h"

namespace oncelog::cli {
namespace {

// How often the file and the services' faults are looked at.
constexpr timespec kTick = {.tv_sec = 0, .tv_nsec = 250'000'000};
constexpr std::uint64_t kTicksBetweenReleases = 120;
constexpr Duration kGraceAfterDrain = 1s;

// Threads inherit the mask, so these signals reach only sigtimedwait.
sigset_t BlockSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// Ending abruptly loses nothing, so a client library that hangs must not keep the process alive.
void ExitAt(SteadyTime time, int code) {
  std::thread([time, code] {
    std::this_thread::sleep_until(time);
    logging::Warn("the drain ran out of time; the next start goes on from what is committed");
    std::_Exit(code);
  }).detach();
}

bool IsStandalone(std::span<const ServiceKind> kinds) { return kinds.size() == AllServices().size(); }

class Process {
 public:
  Process(const std::string& file, const std::string& text, config::Loaded loaded)
      : file_(file),
        watch_(file, text),
        initial_(std::move(loaded)),
        current_(std::make_shared<const config::Config>(initial_.config)) {}
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    while (!services_.empty()) services_.pop_back();
  }

  absl::Status Start(std::span<const ServiceKind> kinds, const std::vector<std::string>& only_flows) {
    const config::Config& config = initial_.config;
    // A client that knows no broker does nothing, and takes no lock on a log that another process has open.
    ASSIGN_OR_RETURN(log_, kinds.front().uses_log ? OpenLog() : stream::OpenKafka({}));
    if (!config.admin.http.empty()) {
      ASSIGN_OR_RETURN(http_port_, admin::StartHttpPort(config.admin, health_, admin_routes_));
    }
    context_.emplace(config, *log_, health_, only_flows, IsStandalone(kinds));
    context_->admin_routes = &admin_routes_;
    context_->admin_services = &admin_services_;
    for (const ServiceKind& kind : kinds) {
      auto service = kind.start(*context_);
      RETURN_IF_ERROR(While(absl::StrCat("start ", kind.name), service.status()));
      services_.push_back(*std::move(service));
    }
    config_valid_.Set(1);
    probe_->Working();
    const auto add_name = [](std::string* out, const ServiceKind& kind) { *out += kind.name; };
    logging::Info("started", {{"version", ONCELOG_VERSION},
                              {"services", absl::StrJoin(kinds, ",", add_name)},
                              {"log", config.kafka ? "kafka" : "embedded"},
                              {"admin", config.admin.http}});
    return absl::OkStatus();
  }

  absl::Status Supervise(const sigset_t& signals) {
    for (std::uint64_t tick = 1;; ++tick) {
      if (tick % kTicksBetweenReleases == 0) ReleaseFreeMemory();
      const int signal = sigtimedwait(&signals, nullptr, &kTick);
      if (signal == SIGTERM || signal == SIGINT) return absl::OkStatus();
      for (const auto& service : services_) RETURN_IF_ERROR(service->Fault());
      unhealthy_parts_.Set(static_cast<double>(health_.Unhealthy().size()));
      if (signal == SIGHUP) {
        Reload(watch_.Take());
      } else if (const auto text = watch_.Changed()) {
        Reload(*text);
      }
    }
  }

  void Drain(int exit_code) {
    const SteadyTime deadline = Clock::System().Steady() + initial_.config.drain_timeout;
    ExitAt(deadline + kGraceAfterDrain, exit_code);
    // A new probe is not ready, which tells a load balancer to stop sending.
    probe_.emplace(health_, "process", metrics::Health::Probe::Options{}).Failing("shutting down");
    for (const auto& service : services_) service->Drain(deadline);
  }

 private:
  absl::StatusOr<std::unique_ptr<stream::Log>> OpenLog() {
    if (initial_.config.kafka) return stream::OpenKafka(KafkaOptionsOf(initial_.config));
    stream::EmbeddedOptions options = EmbeddedOptionsOf(initial_.config);
    options.is_configured = [this](std::string_view task) { return topology::IsConfigured(*current_.load(), task); };
    return stream::OpenEmbedded(std::move(options));
  }

  void Reload(const absl::StatusOr<std::string>& text) {
    const absl::StatusOr<config::Loaded> wanted = text.ok() ? ParseConfig(*text, file_, Role::kServer) : text.status();
    config_valid_.Set(wanted.ok() ? 1 : 0);
    if (!wanted.ok()) {
      logging::Error("configuration refused; the old settings stay", {{"error", wanted.status().message()}});
      return;
    }
    if (const auto names = config::NeedingRestart(initial_, *wanted); !names.empty()) {
      logging::Warn("these settings take effect only after a restart", {{"settings", absl::StrJoin(names, ", ")}});
    }
    auto next = std::make_shared<config::Config>(initial_.config);
    next->sources = wanted->config.sources;
    next->flows = wanted->config.flows;
    next->strategy = wanted->config.strategy;
    next->monitor = wanted->config.monitor;
    next->aggregates = wanted->config.aggregates;
    current_ = next;
    for (const auto& service : services_) service->Reload(*next);
    logging::Info("configuration reloaded", {{"file", file_}});
  }

  std::string file_;
  ConfigWatch watch_;
  const config::Loaded initial_;
  std::atomic<std::shared_ptr<const config::Config>> current_;  // The log's own thread reads it.
  metrics::Gauge& unhealthy_parts_ = metrics::GetGauge("unhealthy_parts", "Parts that /healthz lists as failing");
  metrics::Gauge& config_valid_ =
      metrics::GetGauge("config_valid", "1 if the configuration file was accepted when it was last read");
  metrics::Health health_;
  // Keeps /readyz at 503 until every service has listed its own probes.
  std::optional<metrics::Health::Probe> probe_{std::in_place, health_, "process", metrics::Health::Probe::Options{}};
  std::unique_ptr<stream::Log> log_;
  http::Router admin_routes_;
  std::vector<grpc::Service*> admin_services_;
  std::unique_ptr<http::Server> http_port_;
  std::optional<runtime::Context> context_;
  std::vector<std::unique_ptr<runtime::Service>> services_;
};

absl::Status CheckFit(const config::Config& config, std::span<const ServiceKind> services,
                      const std::vector<std::string>& only_flows) {
  if (!IsStandalone(services) && services.front().uses_log && !config.kafka) {
    return absl::FailedPreconditionError(
        absl::StrCat("`", services.front().name,
                     "` runs alone only on Kafka; add a `kafka` section to the configuration, or use `standalone`"));
  }
  for (const std::string& flow : only_flows) {
    if (!HasFlow(config, flow)) return UnknownFlow(config, flow);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Serve(const std::string& config_file, std::span<const ServiceKind> services,
                   const std::vector<std::string>& only_flows) {
  ASSIGN_OR_RETURN(const std::string text, config::ReadConfigFile(config_file));
  ASSIGN_OR_RETURN(config::Loaded loaded, ParseConfig(text, config_file, Role::kServer));
  RETURN_IF_ERROR(CheckFit(loaded.config, services, only_flows));

  TuneProcess();
  const sigset_t signals = BlockSignals();
  Process process(config_file, text, std::move(loaded));
  absl::Status outcome = process.Start(services, only_flows);
  if (outcome.ok()) outcome = process.Supervise(signals);
  if (outcome.ok()) {
    logging::Info("draining");
  } else {
    logging::Error("cannot go on", {{"error", outcome.message()}});
  }
  process.Drain(outcome.ok() ? EXIT_SUCCESS : EXIT_FAILURE);
  return outcome;
}

}  // namespace oncelog::cli
