// What names, secrets and files must look like. An error's message says what is allowed.
#pragma once

#include <string_view>

#include "base/status.h"
#include "config/config.h"

namespace oncelog::config {

absl::Status CheckFlowName(std::string_view text);
absl::Status CheckSourceName(std::string_view text);
absl::Status CheckEventPattern(std::string_view text);
absl::Status CheckPinnedName(std::string_view text);
absl::Status CheckCondition(std::string_view text);
absl::Status CheckWriteKey(std::string_view text);
absl::Status CheckToken(std::string_view text);
absl::Status CheckTopicPrefix(std::string_view text);
absl::Status CheckPublicHost(std::string_view text);
absl::Status CheckPath(std::string_view text);

// OK if both files can be read and belong together. The message is a whole sentence.
absl::Status CheckTlsFiles(const Tls& tls);
// OK if the file holds PEM certificates. The message is a whole sentence.
absl::Status CheckAuthorityFile(const std::string& path);

}  // namespace oncelog::config
