#include "config/follow_token.h"

#include "absl/strings/str_cat.h"
#include "base/bytes.h"

namespace oncelog::config {

const std::string& OwnFollowToken() {
  static const std::string kToken = absl::StrCat(RandomId(), "-", RandomId());
  return kToken;
}

std::optional<std::string> FollowToken(const Config& config, bool standalone) {
  if (!ServesFollowers(config.access)) return std::nullopt;
  if (!config.access.feed.token.empty()) return config.access.feed.token;
  if (!config.strategy.configured) return std::nullopt;
  if (config.strategy.tokens.empty()) return "";
  // An open log would be a way around the tokens' scopes.
  return standalone ? std::optional(OwnFollowToken()) : std::nullopt;
}

}  // namespace oncelog::config
