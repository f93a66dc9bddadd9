#include "config/settings.h"

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "config/address.h"
#include "config/rules.h"

namespace oncelog::config {
namespace {

using Show = Section::Show;

constexpr Duration kTenYears = std::chrono::days(3650);
constexpr std::uint64_t kSizeMax = kMiB * kGiB;

bool MayBeSecret(std::string_view kafka_setting) {
  return std::ranges::any_of(
      std::array{"password", "passphrase", "secret", "key", "config"},
      [kafka_setting](const char* word) { return absl::StrContainsIgnoreCase(kafka_setting, word); });
}

// A method for each section. The members hold what is checked across sections.
class Settings {
 public:
  Settings(const LoadOptions& options, Config& config) : options_(options), config_(config) {}

  void Root(Section& root) {
    root.Text("data_dir", config_.data_dir, CheckPath);
    root.Time("retention", config_.retention, 1s, kTenYears);
    // A Kafka transaction costs several round trips.
    if (root.Has("kafka")) config_.commit_interval = 400ms;
    root.Time("commit_interval", config_.commit_interval, 1ms, 1min);
    root.Time("watermark_interval", config_.watermark_interval, 10ms, 1h);
    root.Time("audit_interval", config_.audit_interval, 100ms, 24h);
    root.Time("drain_timeout", config_.drain_timeout, 100ms, 1h);
    root.Child("access", Method(&Settings::Access));
    root.Child("admin", Method(&Settings::Admin));
    if (root.Has("kafka")) root.Child("kafka", Method(&Settings::Kafka));
    root.Child("embedded", Method(&Settings::Embedded));
    root.Items("sources", Method(&Settings::Source));
    root.Child("fanout", Method(&Settings::Fanout));
    root.Child("filter", Method(&Settings::Filter));
    config_.strategy.configured = root.Has("strategy");
    if (config_.strategy.configured)
      root.Child("strategy", [this](Section& section) { DeclareStrategy(section, shared_, config_); });
    root.Child("monitor", [this](Section& section) { DeclareMonitor(section, config_); });
    root.Reloads("monitor");
    root.Items("flows", Method(&Settings::Flow));
    DeclareArchive(root, config_);
    DeclareAggregates(root, config_);
    DeclareConsole(root, config_);
  }

 private:
  Section::Declare Method(void (Settings::*method)(Section&)) { return std::bind_front(method, this); }

  void Access(Section& section) {
    config::Access& access = config_.access;
    shared_.Listener(section, "access", "http", access.http);
    shared_.Listener(section, "access", "https", access.https);
    shared_.Listener(section, "access", "grpc", access.grpc);
    shared_.TlsFiles(section, access.tls);
    if (!access.https.empty() && access.tls.certificate.empty() && access.tls.key.empty()) {
      section.Refuse("https", "needs access.tls.certificate and access.tls.key");
    }
    section.Text("public_host", access.public_host, CheckPublicHost);
    section.List("trusted_proxies", access.trusted_proxies, CheckAddressRange);
    section.Child("limits", Method(&Settings::Limits));
    std::string ack = "disk";
    section.Text("ack", ack, [](std::string_view text) {
      const bool known = absl::EqualsIgnoreCase(text, "disk") || absl::EqualsIgnoreCase(text, "kafka");
      return known ? absl::OkStatus() : absl::InvalidArgumentError("disk or kafka");
    });
    access.ack = absl::EqualsIgnoreCase(ack, "kafka") ? Ack::kKafka : Ack::kDisk;
    section.Child("feed", [this](Section& feed) { DeclareFeed(feed, config_); });
    section.Size("disk_cap", access.disk_cap, 64 * kKiB, kSizeMax);
  }

  void Limits(Section& section) {
    config::Limits& limits = config_.access.limits;
    section.Size("body_bytes", limits.body_bytes, kKiB, kGiB);
    section.Size("event_bytes", limits.event_bytes, 256, 3 * kMiB);
    section.Number("nesting", limits.nesting, 2, 1000);
    section.Number("connections", limits.connections, 1, 1'000'000);
    section.Size("in_flight_bytes", limits.in_flight_bytes, kKiB, kSizeMax);
    if (limits.in_flight_bytes < limits.body_bytes) {
      section.Refuse("in_flight_bytes", absl::StrCat(FormatSize(limits.in_flight_bytes), " is less than body_bytes, ",
                                                     FormatSize(limits.body_bytes), "; expected at least that"));
    }
    section.Time("request_timeout", limits.request_timeout, 10ms, 24h);
    section.Time("idle_timeout", limits.idle_timeout, 10ms, 24h);
  }

  void Admin(Section& section) {
    config::Admin& admin = config_.admin;
    section.Text("token", admin.token, CheckToken, Show::kNothing);
    section.Text("read_token", admin.read_token, CheckToken, Show::kNothing);
    if (!admin.read_token.empty() && (admin.token.empty() || admin.token == admin.read_token)) {
      section.Refuse("read_token", "needs admin.token too, with another value");
    }
    for (auto [key, address] : {std::pair("http", &admin.http), std::pair("grpc", &admin.grpc)}) {
      const std::optional<Address> listener = shared_.Listener(section, "admin", key, *address);
      if (listener && !listener->loopback() && admin.token.empty()) {
        section.Refuse(key, absl::StrCat(*address, " can be reached from other machines, so admin.token must be set"));
      }
    }
    shared_.TlsFiles(section, admin.tls);
  }

  void Kafka(Section& section) {
    config::Kafka& kafka = config_.kafka.emplace();
    section.Text("topic_prefix", kafka.topic_prefix, CheckTopicPrefix);
    section.Pairs("client", kafka.client, [this](const std::string& name, const std::string& value) {
      absl::Status verdict = options_.check_kafka_setting(name, value);
      if (verdict.ok() || !MayBeSecret(name)) return verdict;
      return absl::InvalidArgumentError(absl::StrReplaceAll(verdict.message(), {{value, "(hidden)"}}));
    });
    if (!kafka.client.contains("bootstrap.servers") && !kafka.client.contains("metadata.broker.list")) {
      section.Refuse("client", "needs bootstrap.servers; for the embedded log, leave `kafka` out");
    }
    section.Flag("create_topics", kafka.create_topics);
    section.Number("replicas", kafka.replicas, 0, 32);
    section.Flag("unsafe_skip_broker_sync", kafka.unsafe_skip_broker_sync);
  }

  void Embedded(Section& section) { section.Size("unread_cap", config_.embedded.unread_cap, kKiB, kSizeMax); }

  void Source(Section& section) {
    config::Source& source = config_.sources.emplace_back();
    section.Require("name");
    section.Text("name", source.name, Unique(CheckSourceName, source_names_, "a name that no other source has"));
    section.Require("write_keys");
    section.List("write_keys", source.write_keys,
                 Unique(CheckWriteKey, write_keys_, "a key that is listed once, in one source"), Show::kNothing);
    DeclareSourcePolicy(section, source);
  }

  void Fanout(Section& section) {
    config::Fanout& fanout = config_.fanout;
    section.Number("partitions", fanout.partitions, 1, 256);
    section.Number("pools", fanout.pools, 1, 256);
    section.Number("own_streams", fanout.own_streams, 0, 256);
    std::set<std::string> pinned;
    section.List("pinned", fanout.pinned, Unique(CheckPinnedName, pinned, "each name once"));
    if (std::cmp_greater(fanout.pinned.size(), fanout.own_streams)) {
      section.Refuse("pinned", absl::StrCat("has ", fanout.pinned.size(), " names; expected at most own_streams, ",
                                            fanout.own_streams));
    }
    section.Number("promote_rate", fanout.promote_rate, 0, 100'000'000);
    section.Time("promote_window", fanout.promote_window, 100ms, 24h);
  }

  void Filter(Section& section) { section.Size("memory_budget", config_.filter.memory_budget, 64 * kKiB, kSizeMax); }

  void Flow(Section& section) {
    config::Flow& flow = config_.flows.emplace_back();
    section.Require("name");
    section.Text("name", flow.name, Unique(CheckFlowName, flow_names_, "a name that no other flow has"));
    shared_.Selection(section, flow.selection);
    section.Text("where", flow.where, CheckCondition);
    section.Text("grey", flow.grey, [this](std::string_view name) {
      if (std::ranges::contains(config_.monitor.grey, name, &GreyRule::name)) return absl::OkStatus();
      return absl::InvalidArgumentError("the name of a rule in monitor.grey");
    });
    section.Value("start", [&flow](std::string_view text) -> absl::Status {
      ASSIGN_OR_RETURN(flow.start, ParseStart(text));
      return absl::OkStatus();
    });
    section.Value("partitions", [&flow](std::string_view text) {
      flow.partitions = ParseNumber(text, 1, 256).value_or(0);
      if (std::has_single_bit(static_cast<unsigned>(flow.partitions))) return absl::OkStatus();
      return absl::InvalidArgumentError("a power of two from 1 to 256");
    });
    section.Time("dedup_window", flow.dedup_window, 1s, kTenYears);
    section.Text("from", flow.from, [&](std::string_view name) {
      if (name != flow.name && flow_names_.contains(std::string(name))) return absl::OkStatus();
      return absl::InvalidArgumentError("the name of a flow that is listed above this one");
    });
    DeclareSteps(section, options_, shared_, flow);
    DeclareWebhook(section, shared_, flow);
    if (!flow.grey.empty() && !flow.from.empty()) section.Refuse("from", "a flow reads either `grey` or `from`");
  }

  const LoadOptions& options_;
  Config& config_;
  SharedRules shared_{options_, config_};
  std::set<std::string> source_names_;
  std::set<std::string> write_keys_;
  std::set<std::string> flow_names_;
};

}  // namespace

void DeclareSettings(Section& root, const LoadOptions& options, Config& config) {
  Settings(options, config).Root(root);
}

}  // namespace oncelog::config
