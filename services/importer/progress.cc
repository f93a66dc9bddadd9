#include "importer/progress.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "absl/strings/str_cat.h"

namespace oncelog::importer {
namespace {

constexpr std::uint64_t kBarWidth = 25;
constexpr Duration kRedrawEvery = 100ms;
constexpr std::string_view kEraseLine = "\r\x1B[K";

}  // namespace

Progress::Progress(const Summary& summary) : summary_(summary), on_terminal_(isatty(STDERR_FILENO) == 1) {}

void Progress::Show(std::uint64_t done, std::uint64_t total) {
  if (!on_terminal_ || Clock::System().Steady() < next_at_) return;
  next_at_ = Clock::System().Steady() + kRedrawEvery;
  std::string line(kEraseLine);
  if (total > 0) {
    const std::uint64_t percent = 100 * std::min(done, total) / total;
    const std::uint64_t filled = percent * kBarWidth / 100;
    absl::StrAppend(&line, "[", std::string(filled, '#'), std::string(kBarWidth - filled, '-'), "] ", percent, "%  ");
  }
  absl::StrAppend(&line, summary_.events, " events, ", summary_.dead_letters, " dead");
  std::cerr << line;
  shown_ = true;
}

void Progress::Clear() {
  if (std::exchange(shown_, false)) std::cerr << kEraseLine;
}

}  // namespace oncelog::importer
