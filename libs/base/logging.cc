#include "base/logging.h"

#include <cstdio>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "base/json.h"

namespace oncelog::logging {
namespace {

void Write(std::string_view level, std::string_view message, Fields fields) {
  std::string line = absl::StrCat(R"({"time":")", FormatTime(Clock::System().Now()), R"(","level":")", level,
                                  R"(","message":)", JsonString(message));
  for (const auto& [name, value] : fields) absl::StrAppend(&line, ",", JsonString(name), ":", JsonString(value));
  line += "}\n";
  static_cast<void>(std::fwrite(line.data(), 1, line.size(), stderr));
}

}  // namespace

void Info(std::string_view message, Fields fields) { Write("info", message, fields); }
void Warn(std::string_view message, Fields fields) { Write("warn", message, fields); }
void Error(std::string_view message, Fields fields) { Write("error", message, fields); }

}  // namespace oncelog::logging
