#pragma once

#include <cstdint>

#include "config/config.h"

namespace oncelog::config {

// What becomes of an event that breaks its definition in the catalog.
enum class Violations : std::uint8_t { kAnnotate, kDeadLetter };

struct SourcePolicy {
  int rate_limit = 0;  // Events a second, at each access process. 0: no limit.
  int burst = 0;       // Events that may come at once after a quiet time.
  Violations violations = Violations::kAnnotate;

  friend bool operator==(const SourcePolicy&, const SourcePolicy&) = default;
};

inline SourcePolicy PolicyOf(const Source& source) { return source.policy ? *source.policy : SourcePolicy(); }

}  // namespace oncelog::config
