#include "stage/commit_budget.h"

#include <vector>

#include "support/checks.h"

namespace oncelog::stage {
namespace {

// Each task commits as soon as its interval and its turn allow. Returns each one's commits in a minute.
std::vector<int> CommitsInAMinute(std::size_t tasks, Duration interval, CommitBudget& budget) {
  std::vector<SteadyTime> due(tasks);
  std::vector<int> commits(tasks);
  for (auto next = due.begin(); *next < SteadyTime(1min); next = std::ranges::min_element(due)) {
    ++commits[next - due.begin()];
    *next = std::max(*next + interval, budget.TakeTurn(*next));
  }
  return commits;
}

TEST_CASE("a few tasks keep their pace, and many share the budget evenly") {
  CommitBudget roomy(60);
  CHECK(CommitsInAMinute(4, 200ms, roomy) == std::vector(4, 300));

  CommitBudget tight(60);
  const auto [fewest, most] = std::ranges::minmax(CommitsInAMinute(120, 200ms, tight));
  CHECK(fewest >= 30);
  CHECK(most <= 32);
}

}  // namespace
}  // namespace oncelog::stage
