// A checked configuration. The initial values here are the defaults; docs/configuration.md explains each setting.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/clock.h"
#include "config/common.h"
#include "config/monitor.h"
#include "config/part.h"
#include "config/strategy.h"
#include "event/selection.h"

namespace oncelog::config {

struct Aggregates;
struct Archive;
struct Console;
struct Join;
struct SourcePolicy;
struct Steps;
struct Webhook;

struct Limits {
  std::uint64_t body_bytes = 16 * kMiB;  // As sent, and after decompression.
  std::uint64_t event_bytes = 1 * kMiB;  // At most 3 MiB, which leaves room for what access adds.
  int nesting = 64;
  int connections = 20'000;
  std::uint64_t in_flight_bytes = 256 * kMiB;  // Bodies being read, parsed or synced, over all connections.
  Duration request_timeout = 60s;              // From a request's first byte to its last.
  Duration idle_timeout = 120s;
};

// What must hold an event before access answers with success.
enum class Ack : std::uint8_t { kDisk, kKafka };

// An address is "HOST:PORT"; an empty one turns its listener off.
struct Access {
  std::string http = "127.0.0.1:8080";
  std::string https;
  std::string grpc = "127.0.0.1:8081";
  Tls tls;                                   // For `https` and, when set, `grpc`.
  std::string public_host;                   // Told to SDKs that fetch settings. Empty: the request's Host.
  std::vector<std::string> trusted_proxies;  // Addresses and CIDR ranges.
  Limits limits;
  Ack ack = Ack::kDisk;
  Feed feed;
  std::uint64_t disk_cap = 10 * kGiB;  // Of events not yet shipped.
};

struct Admin {
  std::string http = "127.0.0.1:8090";
  std::string grpc = "127.0.0.1:8091";
  Tls tls;
  std::string token;
  std::string read_token;
};

struct Kafka {
  std::string topic_prefix = "oncelog";
  std::map<std::string, std::string> client;
  bool create_topics = true;
  int replicas = 0;                      // 0: three, or as many as there are brokers.
  bool unsafe_skip_broker_sync = false;  // For benchmarks only.
};

struct Embedded {
  std::uint64_t unread_cap = 50 * kGiB;  // Per partition: how much is kept past `retention` for a stage that is behind.
};

struct Source {
  std::string name;
  std::vector<std::string> write_keys;
  Part<SourcePolicy> policy;
};

struct Fanout {
  int partitions =
      2;  // Of `ingest`, the pools and the own streams: the most copies of fanout, or of a flow, that work.
  int pools = 8;
  int own_streams = 16;
  std::vector<std::string> pinned;
  // A name is promoted once it averages this many events a second over `promote_window`. 0 turns promotion off.
  int promote_rate = 5000;
  Duration promote_window = 10s;
};

struct Filter {
  std::uint64_t memory_budget = 1 * kGiB;  // Per process, shared by the partitions of the flows that it runs.
};

// Where a new flow begins.
struct Start {
  enum class Kind : std::uint8_t { kEarliest, kLatest, kTime };
  Kind kind = Kind::kEarliest;
  WallTime time;

  friend bool operator==(const Start&, const Start&) = default;
};

struct Flow {
  std::string name;  // Lower-case letters, digits, `-` and `_`, from a letter or digit; at most 63.
  event::Selection selection;
  std::string where;  // A condition on the event's fields. Empty: none.
  std::string grey;   // The grey rule whose cohort it reads. Empty: it reads all events.
  Start start;
  int partitions = 2;  // Of the filter and the queue. A power of two, at most 256.
  Duration dedup_window = std::chrono::days(28);
  std::string from;  // The flow whose queue it reads. Empty: it reads what fanout wrote.
  Part<Steps> steps;
  Part<Join> join;  // Set if one of the steps is a join.
  Part<Webhook> webhook;

  friend bool operator==(const Flow&, const Flow&) = default;
};

struct Config {
  std::string data_dir = "./data";
  Duration retention = std::chrono::days(7);
  Duration commit_interval = 20ms;  // 400 ms where `kafka` is set.
  Duration watermark_interval = 5s;
  Duration audit_interval = 1min;
  Duration drain_timeout = 20s;
  Access access;
  Admin admin;
  std::optional<Kafka> kafka;
  Embedded embedded;
  std::vector<Source> sources;
  Fanout fanout;
  Filter filter;
  std::vector<Flow> flows;
  Strategy strategy;
  Monitor monitor;
  Part<Archive> archive;
  Part<Aggregates> aggregates;
  Part<Console> console;
};

}  // namespace oncelog::config
