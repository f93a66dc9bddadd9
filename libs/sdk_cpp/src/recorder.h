// Makes events of calls: adds the ids and the page, and applies the policy's sampling.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "event.h"
#include "oncelog/client.h"
#include "path.h"
#include "policy.h"
#include "random.h"

namespace oncelog::sdk {

struct Identity {
  std::string device;  // Empty after an opt-out.
  std::string user;
  std::string session;
  std::int64_t active_ms = 0;  // When the session last had activity.
};

// Not thread-safe. Properties and traits are JSON objects.
class Recorder {
 public:
  static constexpr std::string_view kDropReport = "Events Dropped";

  // `store` takes each event; a null is one that sampling left out. `options` must outlive this.
  Recorder(const Options& options, std::function<Result(const Event*)> store);

  const Identity& identity() const { return identity_; }
  // Forgets the path and the exposures.
  void Become(Identity identity);
  void SetPolicy(std::shared_ptr<const Policy> policy) { policy_ = std::move(policy); }

  Result Track(std::string_view event, std::string_view properties, Priority priority = Priority::kNormal);
  Result TrackFor(std::string_view user, std::string_view event, std::string_view properties, Priority priority);
  Result Identify(std::string_view user, std::string_view traits);
  Result Reset();
  std::string DropReport(std::string_view reason, std::int64_t count);

  Result Enter(Page page);
  Result GoBack();
  // Goes back to the page with this key, if it is on the path and not the current one.
  Result Resume(std::string_view key);
  Result Pass(std::string_view params);
  Result Expose(std::string_view id, std::string_view properties);
  Result SendExposures();
  // Reports the stay so far, and stops its clock.
  Result Leave();
  void SetForeground(bool foreground);

 private:
  struct Call {
    std::string_view name;
    std::string_view members;  // Those that depend on the type.
    Priority priority = Priority::kNormal;
    std::string_view user = {};  // Set for an event that is not this device's.
  };

  Result Record(const Call& call);
  std::string Compose(const Call& call, double sample_rate);
  void RenewSession(std::string_view name, const Moment& now);
  Result Arrive();

  const Options& options_;
  const std::function<Result(const Event*)> store_;
  std::string context_;
  const std::string id_prefix_ = RandomId() + "-";
  std::uint64_t next_id_ = 0;
  std::shared_ptr<const Policy> policy_;
  Identity identity_;

  Path path_;
  std::string navigation_;  // The current page, as a member of the context.
  bool foreground_ = true;
  std::optional<Steady::time_point> shown_since_;
  std::set<std::string, std::less<>> exposed_;
  std::string exposures_;  // With commas between.
  std::size_t exposure_count_ = 0;
};

}  // namespace oncelog::sdk
