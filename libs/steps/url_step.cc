#include <re2/re2.h>
#include <utf8_validity.h>

#include <array>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "http/message.h"
#include "steps/step.h"
#include "tracking/repair.h"

namespace oncelog::steps {
namespace {

struct CampaignTag {
  std::string_view parameter;
  std::string_view member;
};

constexpr auto kCampaignTags = std::to_array<CampaignTag>({{"utm_source", "source"},
                                                           {"utm_medium", "medium"},
                                                           {"utm_campaign", "name"},
                                                           {"utm_term", "term"},
                                                           {"utm_content", "content"},
                                                           {"utm_id", "id"}});

class ObjectText {
 public:
  // These leave out what is empty.
  void AddJson(std::string_view name, std::string_view json) {
    if (!json.empty()) Open(name) += json;
  }
  void AddText(std::string_view name, std::string_view text) {
    if (!text.empty()) AppendJsonString(Open(name), text);
  }

  // Empty if it has no members.
  std::string Close() && { return text_.empty() ? "" : std::move(text_) + '}'; }

 private:
  std::string& Open(std::string_view name) {
    text_ += text_.empty() ? '{' : ',';
    AppendJsonString(text_, name);
    return text_ += ':';
  }

  std::string text_;
};

void AddQuery(ObjectText& url, std::string_view query) {
  const std::vector<http::Field> parameters = http::Request{.target = std::string(query)}.Query();
  ObjectText all;
  absl::flat_hash_set<std::string_view> seen;
  for (const http::Field& parameter : parameters) {
    if (seen.insert(parameter.name).second) all.AddJson(parameter.name, JsonString(parameter.value));
  }
  ObjectText campaign;
  for (const CampaignTag& tag : kCampaignTags) {
    const auto found = std::ranges::find_if(
        parameters, [&tag](const http::Field& one) { return absl::EqualsIgnoreCase(one.name, tag.parameter); });
    if (found != parameters.end()) campaign.AddText(tag.member, found->value);
  }
  url.AddJson("query", std::move(all).Close());
  url.AddJson("campaign", std::move(campaign).Close());
}

// Cuts as RFC 3986, appendix B, does, which takes any text: strict parsers refuse much of what browsers send.
std::string DescribeUrl(std::string_view text) {
  static const RE2 kParts(R"((?s)(?:([A-Za-z][A-Za-z0-9+.-]*):(?://([^/?#]*))?)?([^?#]*)(\?[^#]*)?(?:#(.*))?)");
  static const RE2 kHostAndPort(R"((?s)(?:.*@)?(.*?)(?::(\d{0,5}))?)");
  std::string_view scheme;
  std::string_view host;
  std::string_view port;
  std::string_view path;
  std::string_view query;
  std::string_view fragment;
  RE2::FullMatch(absl::StripAsciiWhitespace(text), kParts, &scheme, &host, &path, &query, &fragment);
  if (host.find_first_of("@:") != std::string_view::npos) RE2::FullMatch(host, kHostAndPort, &host, &port);
  ObjectText url;
  url.AddText("scheme", absl::AsciiStrToLower(scheme));
  url.AddText("host", absl::AsciiStrToLower(host));
  if (int number = 0; absl::SimpleAtoi(port, &number)) url.AddJson("port", absl::StrCat(number));
  url.AddText("path", path.empty() && !host.empty() ? "/" : path);
  if (!query.empty()) AddQuery(url, query);
  url.AddText("fragment", fragment);
  std::string json = std::move(url).Close();
  // A parameter may decode to any bytes.
  return utf8_range::IsStructurallyValid(json) ? json : tracking::RepairCharacters(json);
}

}  // namespace

Loaded LoadStep(const config::step::Url& settings, const config::Flow& /*flow*/) {
  return Applying([field = Field(settings.field), into = Field(settings.into)](Record& record) {
    const std::string json = DescribeUrl(record.Text(field).value_or(""));
    if (!json.empty()) record.Put(into, json);
  });
}

}  // namespace oncelog::steps
