#include "access/held_answers.h"

#include <utility>
#include <vector>

namespace oncelog::access {

void HeldAnswers::Hold(front::Intake::Done done, SteadyTime now) {
  const std::scoped_lock lock(mutex_);
  held_.push_back({.done = std::move(done), .since = now});
}

HeldAnswers::Count HeldAnswers::count() const {
  const std::scoped_lock lock(mutex_);
  return Count{answered_ + held_.size()};
}

void HeldAnswers::Release(Count count) {
  AnswerWhile([&] { return answered_ < std::to_underlying(count); }, absl::OkStatus());
}

void HeldAnswers::RefuseOlderThan(SteadyTime time) {
  AnswerWhile([&] { return held_.front().since < time; }, absl::UnavailableError("Kafka has not taken the events yet"));
}

void HeldAnswers::AnswerWhile(const std::function<bool()>& front_is_due, const absl::Status& answer) {
  std::vector<front::Intake::Done> due;
  {
    const std::scoped_lock lock(mutex_);
    for (; !held_.empty() && front_is_due(); ++answered_) {
      due.push_back(std::move(held_.front().done));
      held_.pop_front();
    }
  }
  for (auto& done : due) done(answer);
}

}  // namespace oncelog::access
