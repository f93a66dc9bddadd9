// Single values as people type them. An error's message says what is allowed, and never repeats the text.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "config/config.h"

namespace oncelog::config {

using Environment = std::function<std::optional<std::string>(const std::string& name)>;
std::optional<std::string> ProcessEnvironment(const std::string& name);

// Replaces `${NAME}` and `${NAME:-default}`; `$${` stands for `${`. What a variable holds is not looked at again.
absl::StatusOr<std::string> Substitute(std::string_view text, const Environment& environment);

absl::StatusOr<bool> ParseFlag(std::string_view text);
absl::StatusOr<int> ParseNumber(std::string_view text, int min, int max);
// "250ms", "1.5 hours", "1h30m", "28d".
absl::StatusOr<Duration> ParseDuration(std::string_view text, Duration min, Duration max);
// "4096", "500MB", "1.5 GiB", "512Mi".
absl::StatusOr<std::uint64_t> ParseSize(std::string_view text, std::uint64_t min, std::uint64_t max);
absl::StatusOr<Start> ParseStart(std::string_view text);

// Exact, in the largest unit that divides the value.
std::string FormatDuration(Duration duration);
std::string FormatSize(std::uint64_t bytes);

}  // namespace oncelog::config
