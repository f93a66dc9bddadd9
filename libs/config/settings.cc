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
constexpr std::uint64_t kSizeMax = 1024 * 1024 * kGiB;

// `rule`, and each text only once among those that share `seen`.
Section::Rule Unique(Section::Rule rule, std::set<std::string>& seen, std::string_view allowed) {
  return [rule = std::move(rule), &seen, allowed](std::string_view text) {
    RETURN_IF_ERROR(rule(text));
    return seen.emplace(text).second ? absl::OkStatus() : absl::InvalidArgumentError(allowed);
  };
}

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
    if (root.Has("kafka")) config_.commit_interval = 250ms;
    root.Time("commit_interval", config_.commit_interval, 1ms, 1min);
    root.Time("watermark_interval", config_.watermark_interval, 10ms, 1h);
    root.Time("drain_timeout", config_.drain_timeout, 100ms, 1h);
    root.Child("access", Method(&Settings::Access));
    root.Child("admin", Method(&Settings::Admin));
    if (root.Has("kafka")) root.Child("kafka", Method(&Settings::Kafka));
    root.Child("embedded", Method(&Settings::Embedded));
    root.Items("sources", Method(&Settings::Source));
    root.Child("fanout", Method(&Settings::Fanout));
    root.Child("filter", Method(&Settings::Filter));
    root.Items("flows", Method(&Settings::Flow));
  }

 private:
  Section::Declare Method(void (Settings::*method)(Section&)) { return std::bind_front(method, this); }

  void Access(Section& section) {
    config::Access& access = config_.access;
    Listener(section, "access", "http", access.http);
    Listener(section, "access", "https", access.https);
    Listener(section, "access", "grpc", access.grpc);
    TlsFiles(section, access.tls);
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
    for (auto [key, address] : {std::pair("http", &admin.http), std::pair("grpc", &admin.grpc)}) {
      const std::optional<Address> listener = Listener(section, "admin", key, *address);
      if (listener && !listener->loopback() && admin.token.empty()) {
        section.Refuse(key, absl::StrCat(*address, " can be reached from other machines, so admin.token must be set"));
      }
    }
    TlsFiles(section, admin.tls);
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
    flow.selection.events = {"*"};
    section.List("events", flow.selection.events, CheckEventPattern);
    section.RefuseEmptyList("events");
    section.List("sources", flow.selection.sources, [this](std::string_view name) {
      if (source_names_.contains(std::string(name))) return absl::OkStatus();
      return absl::InvalidArgumentError(
          absl::StrCat("a name from `sources`: [", absl::StrJoin(source_names_, ", "), "]"));
    });
    section.RefuseEmptyList("sources");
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
  }

  // Empty if the listener is off.
  std::optional<Address> Listener(Section& section, std::string_view owner, std::string_view key, std::string& text) {
    section.Text(key, text, [](std::string_view given) {
      return given.empty() ? absl::OkStatus() : Address::Parse(given).status();
    });
    if (text.empty()) return std::nullopt;
    const Address address = *Address::Parse(text);
    for (const auto& [name, other] : listeners_) {
      const bool overlap = other.host == address.host || other.wildcard() || address.wildcard();
      if (address.port != 0 && address.port == other.port && overlap) {
        section.Refuse(key, absl::StrCat(text, " is also the port of ", name, "; give each listener its own"));
      }
    }
    listeners_.emplace(absl::StrCat(owner, ".", key), address);
    return address;
  }

  void TlsFiles(Section& parent, Tls& tls) const {
    parent.Child("tls", [&tls](Section& section) {
      const auto rule = [](std::string_view text) { return text.empty() ? absl::OkStatus() : CheckPath(text); };
      section.Text("certificate", tls.certificate, rule);
      section.Text("key", tls.key, rule, Show::kNothing);
    });
    if (tls.certificate.empty() != tls.key.empty()) {
      parent.Refuse("tls", "needs both certificate and key, as paths of PEM files");
    } else if (!tls.key.empty() && options_.check_tls_files) {
      if (const absl::Status files = CheckTlsFiles(tls); !files.ok()) parent.Refuse("tls", files.message());
    }
  }

  const LoadOptions& options_;
  Config& config_;
  std::map<std::string, Address> listeners_;
  std::set<std::string> source_names_;
  std::set<std::string> write_keys_;
  std::set<std::string> flow_names_;
};

}  // namespace

void DeclareSettings(Section& root, const LoadOptions& options, Config& config) {
  Settings(options, config).Root(root);
}

}  // namespace oncelog::config
