#include "console/page.h"

#include <algorithm>
#include <array>

#include "base/assets.h"

namespace oncelog::console {
namespace {

constexpr auto kContentTypes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".txt", "text/plain; charset=utf-8"},
    {".svg", "image/svg+xml"},
    {".woff2", "font/woff2"},
});

template <class Named>
std::vector<std::string> NamesOf(const std::vector<Named>& items) {
  std::vector<std::string> names;
  std::ranges::transform(items, std::back_inserter(names), &Named::name);
  return names;
}

}  // namespace

http::Response ServeAsset(std::string_view path) {
  const std::span<const assets::Asset> all = assets::Console();
  const auto asset = std::ranges::find(all, path == "/" ? "index.html" : path.substr(1), &assets::Asset::path);
  for (const auto& [ending, type] : kContentTypes) {
    if (asset != all.end() && asset->path.ends_with(ending)) {
      return {.content_type = std::string(type), .body = std::string(asset->bytes)};
    }
  }
  return Respond(absl::NotFoundError("this process serves no such path"));
}

Json DescribeInstall(const config::Config& config) {
  const config::Access& access = config.access;
  const bool secure = !access.https.empty();
  const std::string& listener = secure ? access.https : access.http;
  return Json::Object({{"version", ONCELOG_VERSION},
                       {"log", config.kafka ? "Kafka" : "Embedded log"},
                       {"accessScheme", secure ? "https" : "http"},
                       {"accessHost", access.public_host.empty() ? listener : access.public_host},
                       {"sources", NamesOf(config.sources)},
                       {"greyRules", NamesOf(config.monitor.grey)}});
}

Json DescribeWriteKeys(const config::Config& config) {
  std::vector<Json> sources;
  sources.reserve(config.sources.size());
  for (const config::Source& source : config.sources) {
    sources.push_back(Json::Object({{"name", source.name}, {"writeKeys", source.write_keys}}));
  }
  return Json::Object({{"sources", sources}});
}

}  // namespace oncelog::console
