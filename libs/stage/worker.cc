#include "stage/worker.h"

#include <algorithm>

#include "base/logging.h"
#include "base/sleep.h"

namespace oncelog::stage {
namespace {

bool NoRetryMends(const absl::Status& status) {
  return absl::IsFailedPrecondition(status) || absl::IsInternal(status) || absl::IsInvalidArgument(status) ||
         absl::IsUnimplemented(status);
}

}  // namespace

Worker::Worker(metrics::Health& health, std::string name, metrics::Health::Probe::Options options, Job job)
    : name_(std::move(name)), probe_(health, name_, options), thread_([this, job = std::move(job)] { Run(job); }) {}

void Worker::Stop(SteadyTime deadline) {
  deadline_ = deadline;
  stop_.request_stop();
}

absl::Status Worker::fault() const {
  const std::scoped_lock lock(mutex_);
  return NoRetryMends(last_error_) ? While(name_, last_error_) : absl::OkStatus();
}

absl::Status Worker::CheckPulse() {
  if (pulse_.Silence(Clock::System().Steady()) < 3min) return absl::OkStatus();
  return absl::DeadlineExceededError(name_ + " has hung for three minutes");
}

void Worker::Working() {
  pulse_.Beat();
  probe_.Working();
  if (std::exchange(failures_, 0) == 0) return;
  logging::Info("working again", {{"part", name_}});
  const std::scoped_lock lock(mutex_);
  last_error_ = absl::OkStatus();
}

void Worker::Run(const Job& job) {
  for (absl::Status status; !(status = job(*this)).ok() && !absl::IsCancelled(status);) {
    Report(status);
    // A fenced task waits longer: it has probably lost its partition and is about to be told.
    const Duration pause = absl::IsAborted(status) ? 1500ms : 100ms * (1U << std::min(failures_, 4));
    ++failures_;
    if (!Sleep(pause, stop_token())) return;
  }
}

void Worker::Report(const absl::Status& status) {
  pulse_.Beat();
  const bool halted = std::exchange(needs_operator_, false) || NoRetryMends(status);
  if (halted) {
    probe_.Halted(status.message());
  } else {
    probe_.Failing(status.message());
  }
  const std::scoped_lock lock(mutex_);
  if (std::exchange(last_error_, status).message() == status.message()) return;
  (halted ? logging::Error : logging::Warn)(halted ? "halted" : "retrying",
                                            {{"part", name_}, {"error", status.message()}});
}

}  // namespace oncelog::stage
