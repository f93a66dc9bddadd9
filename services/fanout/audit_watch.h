#pragma once

#include <atomic>
#include <memory>
#include <set>
#include <thread>

#include "audit/audit.h"
#include "runtime/service.h"

namespace oncelog::fanout {

// Audits the last hour every `audit_interval`, and publishes the balance as metrics.
class AuditWatch {
 public:
  explicit AuditWatch(const runtime::Context& context);

  void Reload(const config::Config& config) { config_ = std::make_shared<const config::Config>(config); }
  void Stop() { thread_.request_stop(); }

 private:
  void Run(const std::stop_token& stop);
  void Publish(audit::Report report);

  const runtime::Context& context_;
  std::atomic<std::shared_ptr<const config::Config>> config_;
  std::set<std::string> published_flows_;
  std::jthread thread_;
};

}  // namespace oncelog::fanout
