// A thread that runs one job when asked to, and otherwise sleeps.
#pragma once

#include <condition_variable>
#include <csignal>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "moment.h"

namespace oncelog::sdk {

// Thread-safe. The job must not throw.
class Worker {
 public:
  explicit Worker(std::function<void()> job) : job_(std::move(job)), thread_([this] { Loop(); }) {}
  ~Worker() { Stop(); }

  // A run will start within `delay`. Requests that wait together share one.
  void RunWithin(Steady::duration delay) {
    const Steady::time_point time = Steady::now() + delay;
    const std::scoped_lock lock(mutex_);
    if (due_ && *due_ <= time) return;
    due_ = time;
    changed_.notify_one();
  }

  // Waits for a run in progress. None follows.
  void Stop() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_one();
    if (thread_.joinable()) thread_.join();
  }

 private:
  void Loop() {
    // A TLS library that writes to a closed connection must not end the app.
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &blocked, nullptr);

    std::unique_lock lock(mutex_);
    while (!stopping_) {
      if (!due_) {
        changed_.wait(lock);
      } else if (const Steady::time_point due = *due_; Steady::now() < due) {
        changed_.wait_until(lock, due);
      } else {
        due_.reset();
        lock.unlock();
        job_();
        lock.lock();
      }
    }
  }

  const std::function<void()> job_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Steady::time_point> due_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace oncelog::sdk
