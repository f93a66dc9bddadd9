#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "config/settings.h"
#include "config/webhook.h"

namespace oncelog::config {
namespace {

absl::Status CheckWebhookUrl(std::string_view url) {
  const bool is_http = absl::StartsWithIgnoreCase(url, "http://") || absl::StartsWithIgnoreCase(url, "https://");
  if (is_http && !url.ends_with("://") && std::ranges::all_of(url, absl::ascii_isgraph)) return absl::OkStatus();
  return absl::InvalidArgumentError("an address that starts with http:// or https://, in ASCII and without spaces");
}

absl::Status CheckWebhookHeader(const std::string& name, const std::string& value) {
  const auto in_name = [](char letter) { return absl::ascii_isalnum(letter) || letter == '-' || letter == '_'; };
  if (name.empty() || !std::ranges::all_of(name, in_name)) {
    return absl::InvalidArgumentError("a header's name has only letters, digits, - and _");
  }
  if (std::ranges::any_of(value, absl::ascii_iscntrl)) return absl::InvalidArgumentError("a header is one line");
  return absl::OkStatus();
}

}  // namespace

void DeclareWebhook(Section& section, SharedRules& shared, Flow& flow) {
  if (!section.Has("webhook")) return;
  Webhook& webhook = flow.webhook.Emplace();
  section.Child("webhook", [&](Section& settings) {
    settings.Require("url");
    settings.Text("url", webhook.url, CheckWebhookUrl, Section::Show::kNothing);
    settings.Pairs("headers", webhook.headers, CheckWebhookHeader);
    settings.Child("tls", [&](Section& tls) { shared.AuthorityFile(tls, webhook.ca_file); });
    settings.Number("batch", webhook.batch, 1, 100'000);
    settings.Time("timeout", webhook.timeout, 100ms, 2min);
  });
}

}  // namespace oncelog::config
