// Empties the queue. An event is deleted only once the server has acknowledged it, or can never take it.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "http.h"
#include "policy.h"
#include "queue.h"
#include "worker.h"

namespace oncelog::sdk {

// Thread-safe. It uploads on a thread of its own, from which it also calls the hooks.
class Uploader {
 public:
  struct Hooks {
    std::function<void()> collect;       // Brings what is spooled into the queue.
    std::function<void()> report_drops;  // The server is taking events, or there are none.
    std::function<void(std::shared_ptr<const Policy>)> on_policy;
  };

  // `options` and `queue` must outlive this.
  Uploader(const Options& options, Queue& queue, Hooks hooks);
  ~Uploader() { Stop(); }

  // Plans the upload of a new event: after the flush interval, or now if it is urgent or fills a batch.
  void Notice(std::size_t bytes, bool urgent);
  // Ends the back-off, though not a pause that the server asked for.
  void UploadNow();
  // Likewise, and frees the events before the queue's `mark` from the policy's delays.
  void Hurry(std::int64_t mark);
  // Abandons a request in progress.
  void Stop();

  std::uint64_t delivered() const { return delivered_; }

 private:
  enum class Outcome { kStored, kTooLarge, kRefused, kDeferred, kFailed };

  struct Batch {
    std::vector<Queue::Id> ids;
    std::string events;                        // With commas between.
    Rank rank = Rank::kNormal;                 // As the server ranks them, whatever the caller said.
    std::optional<Steady::duration> held_for;  // The least, of the events passed over.
  };

  void Run();
  bool Drain();
  void RefreshPolicy();
  void Adopt(std::shared_ptr<const Policy> policy);
  Batch NextBatch();
  bool Deliver(const Batch& batch);
  bool NarrowDown(const Batch& batch, Outcome outcome);
  Outcome Post(const Batch& batch);
  void BackOff();

  const Options& options_;
  Queue& queue_;
  const Hooks hooks_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> retry_now_ = false;
  std::atomic<bool> collect_now_ = false;
  std::atomic<std::int64_t> hurry_mark_ = 0;
  std::atomic<std::size_t> waiting_events_ = 0;
  std::atomic<std::size_t> waiting_bytes_ = 0;
  std::atomic<std::uint64_t> delivered_ = 0;

  // Only the worker uses these.
  Http http_;
  ServerClock clock_;
  std::shared_ptr<const Policy> policy_;
  std::string policy_text_;
  std::size_t limit_;
  int failures_ = 0;
  Steady::time_point policy_fresh_until_;
  Steady::time_point backoff_until_;
  Steady::time_point server_busy_until_;
  std::array<Steady::time_point, kRanks> deferred_until_{};
  std::map<Queue::Id, Steady::time_point> blocked_until_;  // Events that a proxy refuses wait, so that others can go.

  Worker worker_{[this] { Run(); }};
};

}  // namespace oncelog::sdk
