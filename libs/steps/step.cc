#include "steps/step.h"

namespace oncelog::steps {
namespace {

class PlainStep final : public Step {
 public:
  explicit PlainStep(std::function<void(Record&)> apply) : apply_(std::move(apply)) {}
  void Apply(Record& record) override { apply_(record); }

 private:
  std::function<void(Record&)> apply_;
};

}  // namespace

MakeStep Applying(std::function<void(Record&)> apply) { return Making<PlainStep>(std::move(apply)); }

}  // namespace oncelog::steps
