#pragma once

#include <cstdint>

#include "base/clock.h"
#include "importer/import.h"

namespace oncelog::importer {

// One line on standard error that keeps being redrawn. It shows only on a terminal.
class Progress {
 public:
  // `summary` must outlive it.
  explicit Progress(const Summary& summary);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { Clear(); }

  // With a `total` of 0 there is no bar, only the counts.
  void Show(std::uint64_t done, std::uint64_t total);
  // Makes room for other output.
  void Clear();

 private:
  const Summary& summary_;
  bool on_terminal_;
  bool shown_ = false;
  SteadyTime next_at_;
};

}  // namespace oncelog::importer
