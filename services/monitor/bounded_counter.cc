#include "monitor/bounded_counter.h"

namespace oncelog::monitor {
namespace {

constexpr std::string_view kOther = "other";
constexpr std::size_t kValueBytesMax = 128;
constexpr int kWindowsToEarn = 3;
constexpr double kEventsToEarn = 10;
constexpr int kWindowsToFillBudget = 50;

}  // namespace

void BoundedCounter::Add(std::string_view value, double events, int budget, bool known) {
  const auto count = [events](Series& series) {
    series.total->Increment(events);
    series.in_window += events;
  };
  if (const auto found = series_.find(value); found != series_.end()) {
    count(found->second);
    return;
  }
  if (value != kOther && (known || value.size() <= kValueBytesMax)) {
    if (known || spent_ * 2 < budget) {
      if (!known) ++spent_;
      count(Open(value));
      return;
    }
    candidates_.Add(value, events);
  }
  if (other_ == nullptr) other_ = &make_series_(std::string(kOther));
  other_->Increment(events);
}

BoundedCounter::Series& BoundedCounter::Open(std::string_view value) {
  return series_[value] = {.total = &make_series_(std::string(value))};
}

std::vector<std::pair<std::string, double>> BoundedCounter::CloseWindow(int budget) {
  std::vector<std::pair<std::string, double>> window;
  for (auto& [value, series] : series_) window.emplace_back(value, std::exchange(series.in_window, 0));
  Promote(budget);
  return window;
}

void BoundedCounter::Promote(int budget) {
  const int limit = std::min(budget, spent_ + 1 + (budget / kWindowsToFillBudget));
  auto earlier = std::exchange(streaks_, {});
  for (const auto& [value, events] : std::exchange(candidates_, grey::Busiest<double>(kCandidates)).Ranked()) {
    if (events < kEventsToEarn) break;
    const int streak = streaks_[value] = earlier[value] + 1;
    if (streak >= kWindowsToEarn && spent_ < limit && !series_.contains(value)) {
      ++spent_;
      Open(value);
    }
  }
}

}  // namespace oncelog::monitor
