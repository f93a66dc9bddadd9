// A flow's steps. The initial values are the defaults; docs/steps.md explains each. Fields are written as in a
// condition.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/bytes.h"
#include "base/clock.h"

namespace oncelog::config {
namespace step {

// The members of a record that steps can read, but neither change nor remove.
inline bool IsFixed(std::string_view member) {
  constexpr auto kFixed = std::to_array<std::string_view>({"fingerprint", "source", "receivedAt", "timestamp", "type"});
  return std::ranges::contains(kFixed, member);
}

struct Choose {
  std::string condition;
  bool keep = true;  // What becomes of the events that meet it.
  bool operator==(const Choose&) const = default;
};

struct Sample {
  double percent = 100;
  std::string by;  // Empty: the user.
  std::string salt;
  bool operator==(const Sample&) const = default;
};

struct Pick {
  std::vector<std::string> fields;
  bool operator==(const Pick&) const = default;
};

// Both `hash` and `remove`.
struct Conceal {
  std::vector<std::string> fields;
  std::string secret;  // Empty: the fields are removed.
  bool operator==(const Conceal&) const = default;
};

struct Rename {
  std::map<std::string, std::string> targets;
  bool operator==(const Rename&) const = default;
};

struct Default {
  std::map<std::string, std::string> values;  // As JSON.
  bool operator==(const Default&) const = default;
};

struct Cast {
  enum class Type : std::uint8_t { kString, kNumber, kInteger, kBoolean, kTime };
  static constexpr auto kNames = std::to_array<std::string_view>({"string", "number", "integer", "boolean", "time"});
  std::map<std::string, Type> types;
  bool operator==(const Cast&) const = default;
};

struct Normalise {
  enum class Form : std::uint8_t { kTrim, kCollapse, kLower, kUpper, kNfc };
  static constexpr auto kNames = std::to_array<std::string_view>({"trim", "collapse", "lower", "upper", "nfc"});
  std::map<std::string, std::vector<Form>> forms;
  bool operator==(const Normalise&) const = default;
};

struct TruncateIp {
  std::string field = "context.ip";
  int v4_bits = 24;
  int v6_bits = 48;
  bool operator==(const TruncateIp&) const = default;
};

struct IpToInteger {
  std::string field = "context.ip";
  std::string into;  // Empty: in place.
  bool operator==(const IpToInteger&) const = default;
};

struct Url {
  std::string field = "context.page.url";
  std::string into = "url";
  bool operator==(const Url&) const = default;
};

struct UserAgent {
  std::string field = "context.userAgent";
  std::string into = "agent";
  bool operator==(const UserAgent&) const = default;
};

struct Geo {
  std::string database;
  std::string field = "context.ip";
  std::string into = "geo";
  bool operator==(const Geo&) const = default;
};

struct Bots {
  std::string field = "context.userAgent";
  std::string into = "bot";
  bool drop = false;
  bool crawlers = true;
  int rate = 0;  // The most events of one visitor in `per`. 0: any number.
  Duration per = 1min;
  bool operator==(const Bots&) const = default;
};

// Either `file` is set, or `postgres` and `table`.
struct Lookup {
  std::string key;
  std::string into;
  std::string column;
  std::vector<std::string> columns;  // Empty: all but `column`.
  std::string file;
  std::string postgres;  // A secret.
  std::string table;
  std::uint64_t cache = 64 * kMiB;
  Duration cache_for = 5min;
  Duration timeout = 5s;
  bool operator==(const Lookup&) const = default;
};

// Where the join stands. Its settings are in Flow::join.
struct JoinPlace {
  bool operator==(const JoinPlace&) const = default;
};

}  // namespace step

struct Step {
  std::variant<step::JoinPlace, step::Choose, step::Sample, step::Pick, step::Conceal, step::Rename, step::Default,
               step::Cast, step::Normalise, step::TruncateIp, step::IpToInteger, step::Url, step::UserAgent, step::Geo,
               step::Bots, step::Lookup>
      action;
  std::string only_if;  // A condition. Empty: always.
  bool operator==(const Step&) const = default;
};

struct FlowTest {
  std::string name;
  std::string source;               // Empty: the first that the flow selects.
  std::vector<std::string> events;  // As JSON.
  std::vector<std::string> expect;  // A condition for each record, in order.
  std::vector<std::string> dead;    // The reason of each dead letter.
};

struct Steps {
  std::vector<Step> list;
  std::vector<FlowTest> tests;

  // An edit of its tests is no reason to restart a flow.
  bool operator==(const Steps& other) const { return list == other.list; }
};

}  // namespace oncelog::config
