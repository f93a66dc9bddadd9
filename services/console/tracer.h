#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "config/config.h"
#include "console/answer.h"
#include "stream/log.h"

namespace oncelog::console {

// Finds out what became of a messageId. That reads every stream, so one trace runs at a time, on a thread of
// its own, and only while somebody keeps asking for it. Thread-safe; no call blocks.
class Tracer {
 public:
  explicit Tracer(stream::Log& log) : log_(log) {}

  // Begins the trace of `messageId`, says how far it is, or hands over its result. With `since`, a time, it may leave
  // out what is older.
  Answer Ask(std::shared_ptr<const config::Config> config, const http::Request& request);

 private:
  struct Question {
    std::string message_id;
    std::optional<WallTime> since;

    friend bool operator==(const Question&, const Question&) = default;
  };

  void Run(const std::stop_token& stop, const config::Config& config, const Question& question);
  bool Abandoned() const;

  stream::Log& log_;
  std::mutex mutex_;
  Question question_;
  bool running_ = false;
  SteadyTime asked_at_;
  std::uint64_t bytes_read_ = 0;
  std::optional<Answer> result_;
  std::jthread thread_;
};

}  // namespace oncelog::console
