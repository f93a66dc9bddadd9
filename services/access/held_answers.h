#pragma once

#include <deque>
#include <mutex>

#include "front/intake.h"

namespace oncelog::access {

// Under `access.ack: kafka`, the answers to requests that are in the disk log but not yet shipped. Thread-safe.
class HeldAnswers {
 public:
  // Counts the answers ever held.
  enum class Count : std::uint64_t {};

  void Hold(front::Intake::Done done, SteadyTime now);
  Count count() const;
  // Answers the first `count` with success.
  void Release(Count count);
  // Tells those held since before `time` to try again. Their events may still be shipped; the filter drops the copy.
  void RefuseOlderThan(SteadyTime time);

 private:
  struct Held {
    front::Intake::Done done;
    SteadyTime since;
  };

  void AnswerWhile(const std::function<bool()>& front_is_due, const absl::Status& answer);

  mutable std::mutex mutex_;
  std::deque<Held> held_;
  std::uint64_t answered_ = 0;
};

}  // namespace oncelog::access
