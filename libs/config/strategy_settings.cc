#include "absl/strings/str_cat.h"
#include "config/rules.h"
#include "config/settings.h"

namespace oncelog::config {
namespace {

using Show = Section::Show;

absl::Status CheckRemote(std::string_view text) {
  const absl::StatusOr<Address> address = Address::Parse(text);
  if (address.ok() && address->port != 0) return absl::OkStatus();
  return absl::InvalidArgumentError(R"(HOST:PORT, such as "10.0.0.5:8081" or "access.internal:8081")");
}

absl::Status CheckSecret(std::string_view text) {
  return text.empty() ? absl::InvalidArgumentError("a token that is not empty") : CheckToken(text);
}

void DeclareDialing(Section& section, const SharedRules& shared, Dialing& dialing) {
  section.Text("token", dialing.token, CheckToken, Show::kNothing);
  dialing.tls = section.Has("tls");
  section.Child("tls", [&](Section& tls) {
    shared.AuthorityFile(tls, dialing.ca);
    tls.Text("server_name", dialing.server_name, CheckPublicHost);
  });
}

void DeclareFollow(Section& section, const SharedRules& shared, Follow& follow) {
  section.List("nodes", follow.nodes, CheckRemote);
  section.RefuseEmptyList("nodes");
  DeclareDialing(section, shared, follow.dialing);
  section.Time("refresh", follow.refresh, 100ms, 1h);
  section.Time("patience", follow.patience, 1s, std::chrono::days(7));
}

void DeclareTokens(Section& parent, const SharedRules& shared, std::vector<FeedToken>& tokens) {
  std::set<std::string> names;
  std::set<std::string> secrets;
  parent.Items("tokens", [&](Section& section) {
    FeedToken& token = tokens.emplace_back();
    section.Require("name");
    section.Text("name", token.name, Unique(CheckFlowName, names, "a name that no other token has"));
    section.Require("token");
    section.Text("token", token.token, Unique(CheckSecret, secrets, "a token that is listed once"), Show::kNothing);
    shared.Selection(section, token.scope);
  });
}

void DeclarePushes(Section& parent, const SharedRules& shared, std::vector<Push>& pushes) {
  std::set<std::string> names;
  parent.Items("push", [&](Section& section) {
    Push& push = pushes.emplace_back();
    section.Require("name");
    section.Text("name", push.name, Unique(CheckFlowName, names, "a name that no other push has"));
    section.Require("address");
    section.Text("address", push.address, CheckRemote);
    DeclareDialing(section, shared, push.dialing);
    shared.Selection(section, push.selection);
    section.Text("where", push.where, CheckCondition);
    section.Number("batch", push.batch, 1, 10'000);
    section.Time("timeout", push.timeout, 1ms, 10min);
    section.Number("attempts", push.attempts, 1, 1000);
    section.Child("breaker", [&push](Section& breaker) {
      breaker.Number("failures", push.breaker_failures, 1, 1000);
      breaker.Time("pause", push.breaker_pause, 10ms, 1h);
    });
  });
}

}  // namespace

bool ServesFollowers(const Access& access) {
  return !access.grpc.empty() && (!access.feed.token.empty() || Address::Parse(access.grpc)->loopback());
}

void DeclareFeed(Section& section, Config& config) {
  Feed& feed = config.access.feed;
  section.Text("token", feed.token, CheckToken, Show::kNothing);
  section.Size("keep", feed.keep, 0, 1024 * kGiB);
  section.Number("followers", feed.followers, 2, 1024);
}

void DeclareStrategy(Section& section, SharedRules& shared, Config& config) {
  Strategy& strategy = config.strategy;
  const std::optional<Address> listener = shared.Listener(section, "strategy", "grpc", strategy.grpc);
  shared.TlsFiles(section, strategy.tls);
  section.Number("subscribers", strategy.subscribers, 1, 10'000);
  section.Size("buffer", strategy.buffer, 64 * kKiB, 16 * kGiB);
  section.Child("follow", [&](Section& follow) { DeclareFollow(follow, shared, strategy.follow); });
  section.Reloads("follow");
  DeclareTokens(section, shared, strategy.tokens);
  if (listener && !listener->loopback() && strategy.tokens.empty()) {
    section.Refuse("grpc",
                   absl::StrCat(strategy.grpc, " can be reached from other machines, so strategy.tokens must be set"));
  }
  DeclarePushes(section, shared, strategy.push);
}

}  // namespace oncelog::config
