#include "console/lane.h"

#include <algorithm>
#include <ctime>

namespace oncelog::console {
namespace {

Duration CpuTimeOfThread() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec / 1000);
}

}  // namespace

void Lane::Submit(Work work, http::Reply reply) {
  constexpr std::size_t kWaitingMax = 32;
  const std::scoped_lock lock(mutex_);
  if (jobs_.size() >= kWaitingMax) {
    reply(Respond(absl::ResourceExhaustedError("too many requests are waiting for the log")));
    return;
  }
  jobs_.push_back({.work = std::move(work), .reply = std::move(reply)});
  arrived_.notify_one();
  if (!std::exchange(running_, true)) thread_ = std::jthread(std::bind_front(&Lane::Run, this));
}

void Lane::Run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (running_) {
    if (arrived_.wait_for(lock, stop, idle_time_, [this] { return !jobs_.empty(); })) {
      Job job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      job.reply(Respond(stop.stop_requested() ? absl::UnavailableError("shutting down") : job.work()));
      lock.lock();
    } else {
      lock.unlock();
      forget_();
      lock.lock();
      running_ = !jobs_.empty();
    }
  }
}

Answer Pacer::Ask(const std::string& question, const Lane::Work& work) {
  const SteadyTime start = Clock::System().Steady();
  std::erase_if(kept_, [start](const auto& kept) { return kept.second.stale_at <= start; });
  if (const auto kept = kept_.find(question); kept != kept_.end()) return kept->second.answer;
  const Duration cpu_before = CpuTimeOfThread();
  ASSIGN_OR_RETURN(auto answer, work());
  const SteadyTime end = Clock::System().Steady();
  const auto fresh_for = std::max<Duration>({500ms, end - start, 4 * (CpuTimeOfThread() - cpu_before)});
  kept_[question] = {.answer = answer, .stale_at = end + fresh_for};
  return answer;
}

}  // namespace oncelog::console
