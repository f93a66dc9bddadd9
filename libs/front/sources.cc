#include "front/sources.h"

#include <mutex>

#include "absl/strings/str_cat.h"
#include "event/entry.h"

namespace oncelog::front {

Source::Source(std::string_view source_name)
    : name(source_name),
      accepted(metrics::GetCounter("access_events_total", "Events that access stored, dead letters aside.",
                                   {{"source", name}})) {}

void Sources::Reload(const config::Config& config) {
  const auto verify = std::make_shared<const Source>(event::kVerifySource);
  ByKey by_key;
  for (const config::Source& configured : config.sources) {
    const auto source = std::make_shared<const Source>(configured.name);
    for (const std::string& key : configured.write_keys) {
      by_key[key] = source;
      by_key.try_emplace(absl::StrCat(event::kVerifyKeyPrefix, key), verify);
    }
  }
  by_key.erase("");  // It stands for a request without a key.
  const std::scoped_lock lock(mutex_);
  by_key_.swap(by_key);
}

std::shared_ptr<const Source> Sources::Find(std::string_view write_key) const {
  const std::shared_lock lock(mutex_);
  const auto found = by_key_.find(write_key);
  return found == by_key_.end() ? nullptr : found->second;
}

}  // namespace oncelog::front
