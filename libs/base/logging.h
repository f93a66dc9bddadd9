// Structured logs: one JSON object a line on standard error. Thread-safe.
#pragma once

#include <initializer_list>
#include <string_view>
#include <utility>

namespace oncelog::logging {

using Fields = std::initializer_list<std::pair<std::string_view, std::string_view>>;

// `message` is a fixed phrase; what varies goes into `fields`.
void Info(std::string_view message, Fields fields = {});
void Warn(std::string_view message, Fields fields = {});
void Error(std::string_view message, Fields fields = {});

}  // namespace oncelog::logging
