#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "console/answer.h"
#include "http/server.h"

namespace oncelog::console {

// Answers requests that wait for the log, one at a time. It has a thread only while it is in use. Thread-safe.
class Lane {
 public:
  using Work = std::function<Answer()>;

  // `forget` runs on the lane's thread, which then ends, when there has been no request for `idle_time`.
  Lane(Duration idle_time, std::function<void()> forget) : idle_time_(idle_time), forget_(std::move(forget)) {}

  // Never blocks: if too many requests wait, the reply is a 429.
  void Submit(Work work, http::Reply reply);

 private:
  struct Job {
    Work work;
    http::Reply reply;
  };

  void Run(const std::stop_token& stop);

  Duration idle_time_;
  std::function<void()> forget_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Job> jobs_;
  bool running_ = false;
  std::jthread thread_;
};

// Repeats each answer for half a second, or as long as it took, or four times its CPU time. So however many pages
// are open, a costly question takes at most a fifth of a core. For one thread.
class Pacer {
 public:
  Answer Ask(const std::string& question, const Lane::Work& work);

 private:
  struct Kept {
    Json answer;
    SteadyTime stale_at;
  };

  std::map<std::string, Kept> kept_;
};

}  // namespace oncelog::console
