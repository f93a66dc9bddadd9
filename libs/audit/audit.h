// Shows, from what the stages committed, that every accepted event is accounted for. It only reads the log.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "audit/report.h"
#include "config/config.h"
#include "stream/log.h"

namespace oncelog::audit {

class Books;

// Each run reads only the part of the ledger that is new. For one thread; after an error, make another.
class Auditor {
 public:
  // Covers the events of the last `since`, or as far back as the ledger is retained.
  Auditor(stream::Log& log, Duration since, const Clock& clock = Clock::System());
  Auditor(const Auditor&) = delete;
  Auditor& operator=(const Auditor&) = delete;
  ~Auditor();

  // With `deep`, it also reads the queues, and names the events that are missing or should not be there.
  absl::StatusOr<Report> Run(const config::Config& config, bool deep);

 private:
  stream::Log& log_;
  Duration since_;
  const Clock& clock_;
  std::unique_ptr<Books> books_;
};

// Every place where the retained streams hold an event with this `messageId`, in the order of the stages.
absl::StatusOr<std::vector<Sighting>> Trace(stream::Log& log, const config::Config& config,
                                            std::string_view message_id);

}  // namespace oncelog::audit
