#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "config/archive.h"
#include "config/rules.h"
#include "config/settings.h"

namespace oncelog::config {
namespace {

absl::Status CheckArchiveZone(std::string_view name) {
  // Abseil also takes paths and "localtime", which differ between machines.
  const bool is_name = !name.empty() && absl::ascii_isupper(name.front());
  if (absl::TimeZone zone; is_name && absl::LoadTimeZone(name, &zone)) return absl::OkStatus();
  return absl::InvalidArgumentError("a zone of this machine's tzdata package, such as UTC or Asia/Shanghai");
}

absl::Status CheckS3Endpoint(std::string_view url) {
  const bool is_http = absl::ConsumePrefix(&url, "http://") || absl::ConsumePrefix(&url, "https://");
  if (is_http && !url.empty() && !url.contains('@') && std::ranges::all_of(url, absl::ascii_isgraph)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError("an address such as https://s3.example.com or http://127.0.0.1:9000");
}

void DeclareS3(Section& section, S3& s3) {
  section.Text("endpoint", s3.endpoint, CheckS3Endpoint, Section::Show::kNothing);
  const auto is_word = [](std::string_view text) {
    if (!text.empty() && std::ranges::all_of(text, absl::ascii_isgraph)) return absl::OkStatus();
    return absl::InvalidArgumentError("a text in ASCII, without spaces");
  };
  section.Text("region", s3.region, is_word);
  section.Text("access_key", s3.access_key, is_word, Section::Show::kNothing);
  section.Text("secret_key", s3.secret_key, is_word, Section::Show::kNothing);
  if (section.Has("access_key")) section.Require("secret_key");
  if (section.Has("secret_key")) section.Require("access_key");
  section.Child("tls", [&](Section& tls) { tls.Text("ca", s3.ca_file, CheckPath); });
}

}  // namespace

absl::Status CheckArchiveUri(std::string_view text) {
  if (!text.contains(":/")) return CheckPath(text);
  const bool is_s3 = absl::ConsumePrefix(&text, kS3Scheme) && !text.empty() && !text.starts_with('/');
  if (is_s3 && text.find_first_of("?@") == std::string_view::npos && !text.contains("//")) return CheckPath(text);
  return absl::InvalidArgumentError(
      "a folder's path, or s3://BUCKET/PREFIX; the endpoint, region and keys go under archive.s3");
}

void DeclareArchive(Section& root, Config& config) {
  if (!root.Has("archive")) return;
  Archive& archive = config.archive.Emplace();
  const auto is_flow = [&config](std::string_view name) {
    if (std::ranges::contains(config.flows, name, &Flow::name)) return absl::OkStatus();
    const auto add_name = [](std::string* out, const Flow& flow) { *out += flow.name; };
    return absl::InvalidArgumentError(absl::StrCat("one of the flows: ", absl::StrJoin(config.flows, ", ", add_name)));
  };
  root.Child("archive", [&](Section& section) {
    section.Require("flow");
    section.Text("flow", archive.flow, is_flow);
    section.Text("uri", archive.uri, CheckArchiveUri, Section::Show::kNothing);
    section.Time("flush", archive.flush, 100ms, 1h);
    section.Text("time_zone", archive.time_zone, CheckArchiveZone);
    section.Time("expire_after", archive.expire_after, std::chrono::days(1), std::chrono::days(36'500));
    section.Size("buffer", archive.buffer, 1 * kMiB, 512 * kMiB);
    section.Child("s3", [&](Section& s3) { DeclareS3(s3, archive.s3); });
  });
}

}  // namespace oncelog::config
