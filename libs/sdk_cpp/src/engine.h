// Joins the recorder, the storage and the uploader, and holds the locks between them.
#pragma once

#include <unistd.h>

#include <atomic>
#include <mutex>
#include <optional>

#include "oncelog/client.h"
#include "queue.h"
#include "recorder.h"
#include "spool.h"
#include "uploader.h"
#include "worker.h"

namespace oncelog::sdk {

// Locks nest in this order: `storage_mutex_`, the queue's, `recorder_mutex_`. So recording never waits for a sync,
// unless the spool has run a whole file ahead of the queue.
class Client::Engine {
 public:
  explicit Engine(Options options);
  ~Engine();

  // Runs `action(recorder)` under the lock, unless the user has opted out.
  template <typename Action>
  Result Record(const Action& action) {
    if (IsInherited()) return Result::kInvalid;
    std::unique_lock lock(recorder_mutex_);
    const Result result = recorder_.identity().device.empty() ? Result::kOptedOut : action(recorder_);
    lock.unlock();
    // The collector has been called. Leaving the work to it lets this thread fill the next file meanwhile.
    if (!spool_.WaitForRoom(spool_limit_)) Collect();
    return result;
  }

  // Like Record, and then stores the user id.
  Result ChangeUser(const std::function<Result(Recorder&)>& action);
  Result SetForeground(bool foreground);
  Result OptOut();
  Result OptIn();
  std::string DeviceId();
  Result Sync();
  bool Flush(Millis timeout);
  Stats GetStats();

  // A child of fork() has none of the threads, and would repeat its parent's event ids.
  bool IsInherited() const { return getpid() != process_; }

 private:
  // Runs `work` under the storage lock, and turns what it throws into a report.
  Result WithStorage(const std::function<void()>& work);
  Result Store(const Event* event);
  Result Collect();
  void AbsorbSpools();
  void SaveCounts();
  void SaveSession();
  void LoadIdentity();
  Identity CurrentIdentity();
  void ReportDrops();
  void Start();
  void MarkRunning(bool running);

  const Options options_;
  const pid_t process_ = getpid();
  const std::size_t spool_limit_;
  Queue queue_;
  Spool spool_;

  std::mutex storage_mutex_;
  std::string saved_session_;
  std::optional<LockedFile> running_;  // Left behind by a process that ends in the foreground.

  std::mutex recorder_mutex_;
  Recorder recorder_;

  std::atomic<std::uint64_t> stuck_bytes_ = 0;  // In spool files that the queue failed to take.
  std::atomic<std::int64_t> unsaved_too_large_ = 0;
  std::atomic<std::int64_t> unsaved_failed_ = 0;
  std::atomic<std::uint64_t> stored_ = 0;
  std::atomic<std::uint64_t> sampled_out_ = 0;
  std::atomic<std::uint64_t> dropped_ = 0;

  Worker collector_{[this] { Collect(); }};
  Uploader uploader_;
};

}  // namespace oncelog::sdk
