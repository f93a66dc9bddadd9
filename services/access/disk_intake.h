#pragma once

#include <mutex>
#include <set>

#include "access/held_answers.h"
#include "config/config.h"
#include "metrics/health.h"
#include "wal/disk_log.h"

namespace oncelog::access {

// One record of the disk log: the entries of one request.
struct Request {
  // Every event received before this time lies earlier in the log.
  WallTime watermark;
  std::string_view entries;

  // Dies on anything else: the record has passed its checksum.
  static Request Parse(std::string_view payload);
};

// Stamps requests with their time and appends them to the disk log.
class DiskIntake final : public front::Intake {
 public:
  DiskIntake(wal::DiskLog& log, config::Ack ack, const Clock& clock, metrics::Health& health);

  void Accept(Encode encode, Done done) override;
  std::uint64_t unshipped_bytes() const override { return log_.unshipped_bytes(); }
  // Every event received before this time is in the log now, or never will be.
  WallTime Watermark() const;
  // Waits until the disk log has answered for all that was accepted.
  void AwaitIdle() const;

  wal::DiskLog& log() { return log_; }
  HeldAnswers& held_answers() { return held_answers_; }

 private:
  using Ticket = std::multiset<WallTime>::iterator;

  void Return(Ticket ticket);

  wal::DiskLog& log_;
  const config::Ack ack_;
  const Clock& clock_;
  HeldAnswers held_answers_;
  metrics::Health::Probe probe_;
  mutable std::mutex mutex_;
  mutable std::condition_variable idle_;
  std::multiset<WallTime> under_way_;
};

}  // namespace oncelog::access
