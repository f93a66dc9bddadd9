#include "cli/output.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace oncelog::cli {

absl::Status Print(std::string_view text) {
  if (text.empty()) {
    pollfd output = {.fd = STDOUT_FILENO};  // With no events asked for, only an error or a hang-up counts.
    return ::poll(&output, 1, 0) > 0 ? absl::CancelledError() : absl::OkStatus();
  }
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return absl::OkStatus();
  }
  return errno == EPIPE ? absl::CancelledError() : absl::ErrnoToStatus(errno, "write to standard output");
}

void Complain(std::string_view message) {
  for (const std::string_view line : absl::StrSplit(message, '\n')) {
    static_cast<void>(std::fputs(absl::StrCat("oncelog: ", line, "\n").c_str(), stderr));
  }
}

std::string Table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) table.append(row[i]).append(widths[i] - row[i].size() + 2, ' ');
    absl::StripTrailingAsciiWhitespace(&table);
    table += '\n';
  }
  return table;
}

}  // namespace oncelog::cli
