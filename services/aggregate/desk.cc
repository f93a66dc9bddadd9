#include "aggregate/desk.h"

namespace oncelog::aggregate {
namespace {

constexpr std::size_t kDeskThreads = 4;
constexpr std::size_t kDeskJobsMax = 512;

}  // namespace

bool Desk::full() const {
  const std::scoped_lock lock(mutex_);
  return jobs_.size() >= kDeskJobsMax;
}

void Desk::Add(Job job) {
  const std::scoped_lock lock(mutex_);
  jobs_.emplace(Clock::System().Steady(), std::move(job));
  while (threads_.size() < kDeskThreads) threads_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
  added_.notify_all();
}

void Desk::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto first_due = [this] { return jobs_.empty() ? SteadyTime::max() : jobs_.begin()->first; };
  while (!stop.stop_requested()) {
    const SteadyTime now = Clock::System().Steady();
    if (const SteadyTime due = first_due(); due > now) {
      added_.wait_until(lock, stop, std::min(due, now + 1h), [&] { return first_due() < due; });
      continue;
    }
    Job job = std::move(jobs_.extract(jobs_.begin()).mapped());
    lock.unlock();
    const std::optional<Duration> rest = job();
    if (!rest) job = nullptr;  // What it holds may take a while to go.
    lock.lock();
    if (!rest) continue;
    jobs_.emplace(Clock::System().Steady() + *rest, std::move(job));
    added_.notify_one();
  }
}

}  // namespace oncelog::aggregate
