// user_agent and bots.
#include "agents/agents.h"
#include "steps/step.h"
#include "tables/lru_cache.h"

namespace oncelog::steps {
namespace {

constexpr std::size_t kAgentCacheBytes = 16 * kMiB;
constexpr std::size_t kVisitorCountsBytes = 64 * kMiB;

class UserAgentStep final : public Step {
 public:
  explicit UserAgentStep(const config::step::UserAgent& settings) : field_(settings.field), into_(settings.into) {}

  void Apply(Record& record) override {
    const std::string_view agent = agents::Judged(record.Text(field_).value_or(""));
    if (agent.empty()) return;
    const std::string* json = described_.Find(agent);
    if (json == nullptr) {
      std::string fresh = agents::Describe(agent);
      const std::size_t bytes = fresh.capacity();
      json = &described_.Put(agent, std::move(fresh), bytes);
    }
    record.Put(into_, *json);
  }

 private:
  const Field field_;
  const Field into_;
  tables::LruCache<std::string> described_{kAgentCacheBytes};
};

class BotsStep final : public Step {
 public:
  explicit BotsStep(const config::step::Bots& settings)
      : settings_(settings), field_(settings.field), into_(settings.into) {}

  void Apply(Record& record) override {
    const bool too_fast = settings_.rate > 0 && CountAndJudge(record);
    const bool is_bot = too_fast || (settings_.crawlers && IsCrawler(record));
    if (!settings_.drop) {
      record.Put(into_, is_bot ? "true" : "false");
    } else if (is_bot) {
      record.Drop();
    }
  }

 private:
  bool IsCrawler(Record& record) {
    const std::string_view agent = agents::Judged(record.Text(field_).value_or(""));
    if (agent.empty()) return false;
    const bool* known = crawlers_.Find(agent);
    return known != nullptr ? *known : crawlers_.Put(agent, agents::IsCrawler(agent));
  }

  // Counts by window of event time, so a backlog or an import is judged as live traffic is, in whatever order.
  bool CountAndJudge(Record& record) {
    const std::string_view visitor = record.User();
    if (visitor.empty()) return false;
    key_.assign(visitor);
    AppendFixed(key_, (record.item().entry.timestamp - kLongAgo) / settings_.per);
    std::int64_t* count = counts_.Find(key_);
    if (count == nullptr) count = &counts_.Put(key_, 0);
    return ++*count > settings_.rate;
  }

  // A midnight before every timestamp, so that division rounds down.
  static constexpr WallTime kLongAgo = std::chrono::sys_days(std::chrono::year(0) / 1 / 1);

  const config::step::Bots settings_;
  const Field field_;
  const Field into_;
  tables::LruCache<bool> crawlers_{kAgentCacheBytes};
  tables::LruCache<std::int64_t> counts_{kVisitorCountsBytes};
  std::string key_;
};

}  // namespace

Loaded LoadStep(const config::step::UserAgent& settings, const config::Flow& /*flow*/) {
  return Making<UserAgentStep>(settings);
}

Loaded LoadStep(const config::step::Bots& settings, const config::Flow& /*flow*/) { return Making<BotsStep>(settings); }

}  // namespace oncelog::steps
