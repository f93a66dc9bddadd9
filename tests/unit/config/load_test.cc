#include "config/load.h"

#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "config/follow_token.h"
#include "support/checks.h"
#include "support/temp_folder.h"

namespace oncelog::config {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using testing::Must;
using Texts = std::vector<std::string>;

absl::StatusOr<Loaded> Load(const std::string& text) {
  const auto environment = [](const std::string& name) -> std::optional<std::string> {
    if (name == "POOLS") return "4";
    if (name == "TRICKY") return "a\", b]\nflows: #";
    return std::nullopt;
  };
  const auto check_kafka = [](const std::string& name, const std::string& value) {
    return name.starts_with("bad.") ? absl::InvalidArgumentError("cannot take " + value) : absl::OkStatus();
  };
  return Parse(text, "f.yaml", {.environment = environment, .check_kafka_setting = check_kafka});
}

Config Good(const std::string& text) { return Must(Load(text)).config; }

std::string Refusal(const std::string& text) {
  const absl::Status status = Load(text).status();
  REQUIRE(absl::IsInvalidArgument(status));
  return std::string(status.message());
}

std::string Example() { return Must(ReadConfigFile(ONCELOG_SOURCE_DIR "/examples/oncelog.yaml")); }

TEST_CASE("the example loads, however an editor saves it") {
  for (const std::string& text :
       {Example(), "\xEF\xBB\xBF" + absl::StrReplaceAll(Example(), {{"\n", "\r\n"}}), "---\n" + Example() + "---\n"}) {
    const Config config = Good(text);
    CHECK(config.data_dir == "./data");
    CHECK_FALSE(config.kafka);
    CHECK(config.commit_interval == 20ms);
    CHECK(config.sources.at(0).write_keys == Texts{"wk_test_123"});
    CHECK(config.flows == std::vector<Flow>{{.name = "orders", .selection = {.events = {"Order *"}}},
                                            {.name = "all", .selection = {.events = {"*"}}}});
  }
}

TEST_CASE("Kafka brings a longer commit interval, unless one is given") {
  const std::string kafka = "kafka: {topic_prefix: t, client: {bootstrap.servers: [\"a:1\", \"b:2\"]}}\n";
  CHECK(Good(kafka).kafka->client.at("bootstrap.servers") == "a:1,b:2");
  CHECK(Good(kafka).commit_interval == 400ms);
  CHECK(Good(kafka + "commit_interval: 20ms").commit_interval == 20ms);
}

TEST_CASE("a flow takes a single text for a list, and may come before its source") {
  const Config config = Good(R"(
flows:
  - {name: a, events: $page, sources: shop, start: latest, partitions: 8, dedup_window: 2d}
  - name: b
sources: [{name: shop, write_keys: 0123}]
)");
  CHECK(config.flows.at(0) == Flow{.name = "a",
                                   .selection = {.events = {"$page"}, .sources = {"shop"}},
                                   .start = {.kind = Start::Kind::kLatest},
                                   .partitions = 8,
                                   .dedup_window = 48h});
  CHECK(config.flows.at(1).selection.events == Texts{"*"});
  CHECK(config.sources.at(0).write_keys == Texts{"0123"});
}

TEST_CASE("what a variable holds stays text") {
  const Config config = Good("fanout:\n  pools: ${POOLS}\n  pinned: ${TRICKY}\n# ${UNSET}");
  CHECK(config.fanout.pools == 4);
  CHECK(config.fanout.pinned == Texts{"a\", b]\nflows: #"});
}

TEST_CASE("all mistakes come together, in the file's order") {
  const Texts lines = absl::StrSplit(Refusal(R"(flows:
  - name: Orders
    partitons: 4
retention: 7
access:
  limits:
    event_bytes: 4MiB
)"),
                                     '\n');
  REQUIRE(lines.size() == 4);
  CHECK_THAT(lines[0], StartsWith(R"(f.yaml:2: flows[0].name: "Orders" is not allowed; expected 1 to 63 lower-case)"));
  CHECK(lines[1] == "f.yaml:3: flows[0].partitons: unknown key; did you mean partitions?");
  CHECK_THAT(lines[2], StartsWith(R"(f.yaml:4: retention: "7" is not allowed; expected a duration)"));
  CHECK_THAT(lines[3], StartsWith("f.yaml:7: access.limits.event_bytes") && ContainsSubstring("to 3MiB"));
}

TEST_CASE("each kind of mistake is named") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"# nothing", "has no settings"},
      {"- a", "found a list"},
      {"retention: 1d\nretention: 2d", R"(f.yaml:2: the file: the key "retention" is given twice, first on line 1)"},
      {"retention: 1d\n---\nflows: []", "a second document"},
      {",retention: 1d\n", "such as a comma"},
      {"retention:", "retention: has no value"},
      {"colour: red", "allowed here: data_dir, "},
      {"data_dir: ${UNSET}", "UNSET is not set"},
      {"data_dir: caf\xE9", "not UTF-8"},
      {"flows: &a [*a]", "too deep"},
      {"flows: [{name: a, events: [*]}]", "in quotes"},
      {"flows: {name: a}", "expected a list"},
      {"flows: [{events: x}]", "flows[0].name: is missing"},
      {"flows: [{name: a}, {name: a}]", "no other flow"},
      {"flows: [{name: _system}]", "starting with a letter"},
      {"flows: [{name: a, events: []}]", "is empty"},
      {"flows: [{name: a, partitions: 3}]", "power of two"},
      {"flows: [{name: a, sources: [shpo]}]\nsources: [{name: shop, write_keys: k}]", "[shop]"},
      {"sources: [{name: _verify, write_keys: k}]", "reserved"},
      {"sources: [{name: a, write_keys: k}, {name: a, write_keys: j}]", "no other source"},
      {"fanout: {own_streams: 1, pinned: [a, b]}", "at most own_streams, 1"},
      {"access: {http: 8080}", "HOST:PORT"},
      {"access: {http: '0.0.0.0:8090'}", "also the port of access.http"},
      {"access: {https: '127.0.0.1:8443'}", "needs access.tls"},
      {"access: {tls: {key: k.pem}}", "needs both"},
      {"access: {trusted_proxies: 10.0.0.0/40}", "CIDR"},
      {"access: {limits: {body_bytes: 1GiB}}", "less than body_bytes"},
      {"kafka:", "needs bootstrap.servers"},
      {"kafka: {client: {bootstrap.servers: a, bad.size: 9}}", "kafka.client.bad.size: cannot take 9"},
  };
  for (const auto& [text, words] : cases) {
    CAPTURE(text);
    CHECK_THAT(Refusal(text), StartsWith("f.yaml:") && ContainsSubstring(words));
  }
}

TEST_CASE("no message holds a secret") {
  for (const char* text : {
           "sources: [{name: a, write_keys: hunter2}, {name: b, write_keys: hunter2}]",
           "sources: [{name: a, write_keys: oncelog-verify-hunter2}]",
           "sources: [{name: a, write_keys: k, hunter2}]",
           "admin: {token: 'hunter2 x'}",
           "admin: {token:hunter2}",
           "admin: {token:hunter2, token:hunter2}",
           "admin: {token: 'x${hunter2'}",
           "admin: {tls: {certificate: c.pem, key: '-----BEGIN hunter2'}}",
           "kafka: {client: {bootstrap.servers: a, bad.password: hunter2}}",
           "kafka: {client: {bootstrap.servers: a, sasl.password:hunter2}}",
       }) {
    CHECK_THAT(Refusal(text), !ContainsSubstring("hunter2"));
  }
}

TEST_CASE("an admin listener that others can reach needs a token") {
  CHECK_THAT(Refusal("admin: {http: '0.0.0.0:8090'}"), ContainsSubstring("admin.token must be set"));
  CHECK_THAT(Refusal("admin: {grpc: '[::]:8091', token: '${UNSET:-}'}"), ContainsSubstring("admin.token must be set"));
  CHECK(Good("admin: {grpc: '0.0.0.0:8091', token: t}").admin.token == "t");
  CHECK(Good("admin: {grpc: '', http: '[::1]:8090'}").admin.grpc.empty());
}

TEST_CASE("TLS files are checked only for a command that listens") {
  const testing::TempFolder folder;
  const std::string path = folder.path() / "a.pem";
  const std::string text = absl::StrCat("access: {tls: {certificate: '", path, "', key: '", path, "'}}");
  CHECK_THAT(Refusal(text), ContainsSubstring(path) && ContainsSubstring("No such file"));
  std::ofstream(path) << "not a certificate";
  CHECK_THAT(Refusal(text), ContainsSubstring("not a usable PEM certificate"));
  CHECK(Parse(text, "f.yaml", {.check_tls_files = false}).ok());
}

TEST_CASE("the authorities of a push or of follow must be readable") {
  const testing::TempFolder folder;
  const std::string path = folder.path() / "ca.pem";
  const std::string push = absl::StrCat("strategy: {push: [{name: a, address: 'a:1', tls: {ca: '", path, "'}}]}");
  CHECK_THAT(Refusal(push), ContainsSubstring("tls.ca") && ContainsSubstring("No such file"));
  CHECK(Parse(push, "f.yaml", {.check_tls_files = false}).ok());
  std::ofstream(path) << "not a certificate";
  CHECK_THAT(Refusal(absl::StrCat("strategy: {follow: {tls: {ca: '", path, "'}}}")),
             ContainsSubstring("not a usable PEM"));
}

TEST_CASE("a value cannot lose its first word to a tag or an anchor") {
  for (const std::string start : {"", "\xEF\xBB\xBF# é\r\n"}) {
    const std::string flow = start + "flows:\n- name: a\n  where: ";
    for (const char* where : {"! exists(bot)", "!(a==true) && b", "!exists(bot)", "! 'a == 1'"}) {
      CHECK_THAT(Refusal(flow + where), ContainsSubstring("quote this, or write `not`"));
    }
    CHECK_THAT(Refusal(flow + "&& a == 1"), ContainsSubstring("quote this"));
    CHECK_THAT(Refusal(start + "admin:\n  token: &secret\n"), ContainsSubstring("quote this"));
    CHECK(Good(flow + "'! exists(bot)'").flows.at(0).where == "! exists(bot)");
    CHECK(Good(flow + "&w a == 1\n- {name: b, where: *w}").flows.at(1).where == "a == 1");
  }
}

TEST_CASE("the disk log is open only where the feed is") {
  const std::string access = "access: {grpc: '127.0.0.1:1'}\n";
  CHECK_FALSE(FollowToken(Good(access), true).has_value());
  CHECK(FollowToken(Good(access + "strategy: {}"), false) == "");
  const Config scoped = Good(access + "strategy: {tokens: [{name: a, token: t}]}");
  CHECK_FALSE(FollowToken(scoped, false).has_value());
  CHECK(FollowToken(scoped, true) == OwnFollowToken());
  CHECK(FollowToken(Good("access: {grpc: '0.0.0.0:1', feed: {token: f}}"), false) == "f");
}

TEST_CASE("only settings whose value in effect changes need a restart") {
  const Loaded running = Must(Load("retention: 7d\nsources: [{name: a, write_keys: k}]"));
  CHECK(NeedingRestart(running, Must(Load("retention: 168h\nfanout: {pools: 8}\nflows: [{name: a}]"))).empty());
  CHECK(NeedingRestart(running, Must(Load("fanout: {pinned: a}\nadmin: {token: t}"))) ==
        Texts{"admin.token", "fanout.pinned"});
}

TEST_CASE("grey rules and conditions are checked, and reload") {
  const auto error_of = [](const std::string& text) { return std::string(Load(text).status().message()); };
  CHECK_THAT(error_of("flows: [{name: a, where: 'x = 1'}]"), ContainsSubstring("a condition: column 3"));
  CHECK_THAT(error_of("flows: [{name: a, grey: beta}]"), ContainsSubstring("a rule in monitor.grey"));
  CHECK_THAT(error_of("monitor: {grey: [{name: beta}]}"), ContainsSubstring("at least one of users"));
  for (const char* percent : {"101", "-1", "nan", "0.001", "five"}) {
    CHECK_THAT(error_of(absl::StrCat("monitor: {grey: [{name: b, percent: ", percent, "}]}")),
               ContainsSubstring("0 to 100"));
  }
  const Loaded loaded = Must(Load("monitor: {max_lag: 5s, grey: [{name: a, percent: 0.29%}, {name: b, users: []}]}"));
  CHECK(loaded.config.monitor.grey.at(0).basis_points == 29);
  CHECK(loaded.config.monitor.grey.at(1).basis_points == 0);
  CHECK(NeedingRestart(Must(Load("{}")), loaded).empty());
}

// By its full name, or by its last part on the line of its parent.
bool Lists(std::string_view manual, const std::string& name) {
  const std::size_t dot = name.rfind('.');
  const std::string_view line = manual.substr(std::min(manual.size(), manual.find("`" + name.substr(0, dot) + "`")));
  return manual.contains("`" + name + "`") ||
         line.substr(0, line.find('\n')).contains("`" + name.substr(dot + 1) + "`");
}

TEST_CASE("the manual lists every setting") {
  std::string manual;
  for (const auto& page : std::filesystem::directory_iterator(ONCELOG_SOURCE_DIR "/docs")) {
    if (page.path().extension() == ".md") manual += Must(ReadConfigFile(page.path()));
  }
  const Loaded loaded = Must(Load("kafka: {client: {bootstrap.servers: a}}\nstrategy: {}"));
  REQUIRE(loaded.fixed.contains("access.limits.nesting"));
  Texts names = loaded.reloading;
  REQUIRE(!names.empty());
  for (const auto& [name, value] : loaded.fixed) names.push_back(name);
  for (const std::string& name : names) {
    CAPTURE(name);
    CHECK((name.starts_with("kafka.client.") || Lists(manual, name)));
  }
}

}  // namespace
}  // namespace oncelog::config
