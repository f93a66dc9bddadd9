// user_agent and bots.
#include <array>
#include <mutex>

#include "absl/base/no_destructor.h"
#include "absl/hash/hash.h"
#include "agents/agents.h"
#include "steps/step.h"
#include "tables/lru_cache.h"

namespace oncelog::steps {
namespace {

constexpr std::size_t kAgentCacheBytes = 64 * kMiB;
constexpr std::size_t kVisitorCountsBytes = 64 * kMiB;

// What a function says of user agents. All tasks share one, so that each agent is judged once and the common ones stay
// in the processor's cache. Thread-safe.
class AgentCache {
 public:
  using Judge = std::string (*)(std::string_view agent);

  explicit AgentCache(Judge judge) : judge_(judge) {}

  void Get(std::string_view agent, std::string& json) {
    Shard& shard = shards_[absl::HashOf(agent, kShards) % kShards];  // Not the hash that the shard's own map uses.
    std::unique_lock lock(shard.mutex);
    if (const std::string* known = shard.judged.Find(agent)) {
      json = *known;
      return;
    }
    lock.unlock();
    json = judge_(agent);
    lock.lock();
    shard.judged.Put(agent, json, json.size());
  }

 private:
  static constexpr std::size_t kShards = 32;

  struct Shard {
    std::mutex mutex;
    tables::LruCache<std::string> judged{kAgentCacheBytes / kShards};
  };

  const Judge judge_;
  std::array<Shard, kShards> shards_;
};

class UserAgentStep final : public Step {
 public:
  explicit UserAgentStep(const config::step::UserAgent& settings) : field_(settings.field), into_(settings.into) {}

  void Apply(Record& record) override {
    const std::string_view agent = agents::Judged(record.Text(field_).value_or(""));
    if (agent.empty()) return;
    static absl::NoDestructor<AgentCache> described(agents::Describe);
    described->Get(agent, json_);
    record.Put(into_, json_);
  }

 private:
  const Field field_;
  const Field into_;
  std::string json_;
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
    static absl::NoDestructor<AgentCache> crawlers(
        [](std::string_view text) { return std::string(agents::IsCrawler(text) ? "true" : "false"); });
    std::string json;
    crawlers->Get(agent, json);
    return json == "true";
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
  tables::LruCache<std::int64_t> counts_{kVisitorCountsBytes};
  std::string key_;
};

}  // namespace

Loaded LoadStep(const config::step::UserAgent& settings, const config::Flow& /*flow*/) {
  return Making<UserAgentStep>(settings);
}

Loaded LoadStep(const config::step::Bots& settings, const config::Flow& /*flow*/) { return Making<BotsStep>(settings); }

}  // namespace oncelog::steps
