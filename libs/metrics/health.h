#pragma once

#include <list>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"

namespace oncelog::metrics {

// What /healthz and /readyz report: the state of each running part of the process. Thread-safe.
class Health {
 public:
  struct Finding {
    std::string part;
    std::string problem;
  };

  // One part's entry, listed while this object lives. It starts as not ready.
  class Probe {
   public:
    struct Options {
      // The part is unhealthy if it reports nothing for this long.
      Duration patience = Duration::max();
      // False for a part without which the process still does its work, as access does without its relay.
      bool needed_for_ready = true;
    };

    Probe(Health& health, std::string part, Options options);
    Probe(const Probe&) = delete;
    Probe& operator=(const Probe&) = delete;
    ~Probe();

    // The part has started, and has just made progress or found nothing to do.
    void Working();
    // The part is trying again by itself.
    void Failing(std::string_view problem);
    // The part waits for an operator. It counts as started, so that one stuck flow leaves the process ready.
    void Halted(std::string_view problem);

   private:
    friend Health;
    Health& health_;
    std::string part_;
    Options options_;
    bool started_ = false;
    std::string problem_;
    SteadyTime last_report_;
  };

  explicit Health(const Clock& clock = Clock::System()) : clock_(clock) {}

  // Parts that are failing or have stopped making progress. Empty means healthy.
  std::vector<Finding> Unhealthy() const;
  // Needed parts that have not started yet. Empty means ready.
  std::vector<Finding> Unready() const;

 private:
  const Clock& clock_;
  mutable std::mutex mutex_;
  std::list<const Probe*> probes_;
};

}  // namespace oncelog::metrics
