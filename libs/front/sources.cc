#include "front/sources.h"

#include <mutex>

#include "absl/strings/str_cat.h"
#include "event/entry.h"

namespace oncelog::front {

Source::Source(std::string_view source_name, config::SourcePolicy source_policy,
               const std::shared_ptr<http::Budget>& whole, bool is_alone)
    : name(source_name),
      policy(source_policy),
      alone(is_alone),
      in_flight(alone ? whole : std::make_shared<http::Budget>(whole)),
      rate_limit(policy.rate_limit > 0 ? std::make_shared<RateLimit>(policy.rate_limit, policy.burst) : nullptr),
      accepted(metrics::GetCounter("access_events_total", "Events that access stored, dead letters aside.",
                                   {{"source", name}})) {}

void Sources::Reload(const config::Config& config) {
  const bool alone = config.sources.size() <= 1;
  ByText by_name;
  const auto source_of = [&](std::string_view name, config::SourcePolicy policy) {
    const auto old = by_name_.find(name);
    const bool same = old != by_name_.end() && old->second->policy == policy && old->second->alone == alone;
    return by_name[name] = same ? old->second : std::make_shared<const Source>(name, policy, in_flight_, alone);
  };
  const auto verify = source_of(event::kVerifySource, {});
  ByText by_key;
  for (const config::Source& configured : config.sources) {
    const auto source = source_of(configured.name, config::PolicyOf(configured));
    // Anybody can put the prefix before a key, so it must not be a way round the key's rate limit.
    auto checker = std::make_shared<Source>(*verify);
    checker->rate_limit = source->rate_limit;
    for (const std::string& key : configured.write_keys) {
      by_key[key] = source;
      by_key.try_emplace(absl::StrCat(event::kVerifyKeyPrefix, key), checker);
    }
  }
  by_key.erase("");  // It stands for a request without a key.
  const std::scoped_lock lock(mutex_);
  by_key_.swap(by_key);
  by_name_.swap(by_name);
}

std::shared_ptr<const Source> Sources::Find(std::string_view write_key) const {
  const std::shared_lock lock(mutex_);
  const auto found = by_key_.find(write_key);
  return found == by_key_.end() ? nullptr : found->second;
}

std::shared_ptr<http::Budget> Sources::UnnamedInFlight() const {
  const std::shared_lock lock(mutex_);
  return by_name_.at(event::kVerifySource)->alone ? in_flight_ : unnamed_;
}

}  // namespace oncelog::front
