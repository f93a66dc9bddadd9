#include "absl/strings/str_cat.h"
#include "catalog/catalog.h"
#include "catalog/checker.h"
#include "catalog/file.h"
#include "catalog/records.h"
#include "stream/embedded.h"
#include "stream/scan.h"
#include "support/checks.h"
#include "support/temp_folder.h"

namespace oncelog::catalog {
namespace {

using testing::Must;

struct Logged {
  testing::TempFolder folder;
  std::unique_ptr<stream::Log> log = Must(stream::OpenEmbedded({.folder = folder.path()}));
  std::shared_ptr<Catalog> catalog = Catalog::Open(*log);

  Outcome Apply(const std::string& yaml, bool force = false) const {
    Change change = Must(ReadFile(yaml));
    change.force = force;
    return Must(catalog->Apply(std::move(change)));
  }
};

// Lets somebody else act between an editor's check and its commit, once.
class Interrupted final : public stream::Log {
 public:
  Interrupted(stream::Log& log, std::function<void()> between) : log_(log), between_(std::move(between)) {}

  absl::StatusOr<std::unique_ptr<stream::Writer>> OpenWriter(const std::string& id) override {
    return std::make_unique<Late>(Must(log_.OpenWriter(id)), std::exchange(between_, [] {}));
  }
  absl::Status Ensure(std::span<const stream::Spec> specs) override { return log_.Ensure(specs); }
  absl::Status Remove(const std::string& name) override { return log_.Remove(name); }
  absl::StatusOr<int> CountPartitions(const std::string& name) override { return log_.CountPartitions(name); }
  absl::StatusOr<stream::Bounds> GetBounds(const stream::Partition& at) override { return log_.GetBounds(at); }
  absl::Status Trim(const stream::Partition& at, stream::Offset before) override { return log_.Trim(at, before); }
  absl::StatusOr<std::unique_ptr<stream::Reader>> OpenReader(stream::Patience patience) override {
    return log_.OpenReader(patience);
  }
  absl::StatusOr<std::unique_ptr<stream::Membership>> Join(const std::string& group, const std::string& name,
                                                           OnAssignment on_assignment) override {
    return log_.Join(group, name, std::move(on_assignment));
  }

 private:
  struct Late final : stream::Writer {
    Late(std::unique_ptr<stream::Writer> real, std::function<void()> first)
        : writer(std::move(real)), before(std::move(first)) {}
    absl::Status Commit(const stream::Batch& batch) override {
      before();
      return writer->Commit(batch);
    }
    std::unique_ptr<stream::Writer> writer;
    std::function<void()> before;
  };

  stream::Log& log_;
  std::function<void()> between_;
};

TEST_CASE("an edit that another overtakes is judged again") {
  const Logged logged;
  logged.Apply("events: [{name: A, schema: {maxProperties: 1}}]");
  Interrupted slow(*logged.log, [&] { logged.Apply("events: [{name: A, schema: {maxProperties: 3}}]"); });
  CHECK(Must(Catalog::Open(slow)->Apply(Must(ReadFile("events: [{name: A, schema: {maxProperties: 2}}]")))).refused);
  CHECK(Must(logged.catalog->Latest())->Find("A")->definition.schema == R"({"maxProperties":3})");
}

TEST_CASE("a change is made whole or not at all, and the history keeps each") {
  const Logged logged;
  Catalog& catalog = *logged.catalog;
  logged.Apply("events: [{name: A, schema: {}}]");
  const std::string breaking = "{policy: {delay: 1m}, events: [{name: B}, {name: A, schema: {required: [x]}}]}";
  CHECK(logged.Apply(breaking).refused);
  CHECK(Must(catalog.Latest())->events.size() == 1);
  CHECK(logged.Apply(breaking, true).differences.size() == 3);
  CHECK(logged.Apply(breaking).differences.empty());
  CHECK(absl::IsAborted(catalog.Apply({.puts = {{.name = "B", .owner = "late"}}, .expected = {{"B", 0}}}).status()));
  CHECK(Must(catalog.Apply({.prune = true})).refused);
  Must(catalog.Apply({.removals = {"A"}, .author = "ops", .force = true}));
  logged.Apply("events: [{name: A}]");

  const auto fresh = Catalog::Open(*logged.log);
  CHECK(Must(fresh->Latest())->policy.policy.low.delay == 1min);
  const std::vector<Revision> history = fresh->History("A");
  REQUIRE(history.size() == 4);
  CHECK((history[1].stamp.forced && history[2].removed && history[2].stamp.author == "ops"));
  CHECK(history[3].stamp.revision == 4);

  Must(stream::AppendOne(*logged.log, {.stream = "catalog"}, {.value = "\2{}"}));
  CHECK(absl::IsUnimplemented(fresh->Latest().status()));
}

TEST_CASE("an exported file says exactly what the catalog does") {
  const Logged logged;
  logged.Apply(R"(
policy: {delay: 90 seconds, names: {"404": {sample_rate: .1}}}
events:
  - {name: 404, state: Draft, priority: LOW, description: "two\nlines: \"订单\" \x01 #"}
  - name: "null"
    schema:
      properties:
        "true": &odd {enum: [1, "1", -2.5, 1e-7, true, "true", "no", null, "null", "", "~", 007,
          [[]], [{}], 18446744073709551615]}
        null: *odd
)");
  const auto snapshot = Must(logged.catalog->Latest());
  CHECK(snapshot->Find("null")->definition.schema.contains(
      R"("null":{"enum":[1,"1",-2.5,1e-7,true,"true","no",null,"null","","~","007",[[]],[{}],18446744073709551615]})"));
  CHECK(snapshot->policy.policy.names.at("404") == Throttle{90s, 0.1});
  const std::string exported = Must(WriteFile(*snapshot));
  CAPTURE(exported);
  CHECK(Must(ReadFile(exported)).puts.size() == 2);
  CHECK(logged.Apply(exported).differences.empty());

  const Snapshot traffic = Must(DecodeTraffic(EncodeTraffic(*snapshot)));
  CHECK(traffic.policy.policy == snapshot->policy.policy);
  CHECK(traffic.Find("404")->definition.priority == Priority::kLow);
}

TEST_CASE("a bad file is refused with its cause") {
  std::string aliases = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) absl::StrAppend(&aliases, "a", i, ": &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"# nothing\n", "empty"},
      {"events: []\n---\nevents: []", "line:3: "},
      {"events:\n\t- name: A", "not tabs"},
      {",", "stray"},
      {aliases, "too large"},
      {"event: []", R"(unknown key "event")"},
      {"events: {A: {}}", "expected a list"},
      {"events: [{name: A, state: live}, {owner: x}]", "retired\nevent 2: name is missing"},
      {"events: [{name: A}, {name: A}]", "listed twice"},
      {"events: [{name: A, owner: x, owner: y}]", "comes twice"},
      {"events: [{name: A, schema: {type: [string, null]}}]", "in quotes"},
      {"policy: {sample_rate: 50}", "from 0 to 1"},
      {"policy: {delay: 30}", "delay"},
  };
  for (const auto& [yaml, message] : cases) {
    absl::StatusOr<Change> change = ReadFile(yaml);
    const absl::Status status = change.ok() ? Judge({}, *change).status() : change.status();
    CAPTURE(yaml, status.message());
    CHECK(status.message().contains(message));
  }
}

TEST_CASE("a check replaces the annotation of an earlier one") {
  const Logged logged;
  metrics::Health health;
  const config::Config config;
  const auto checkers = Checkers::Start({.config = config, .log = *logged.log, .health = health});
  const auto checker = checkers->Make();
  std::string buffer;
  event::Entry entry{.source = "shop", .name = "A", .body = R"({"propert\u0069es":{"a":1},"n":1e999})"};
  const std::string sent(entry.body);
  const auto check = [&] {
    Must(checker->CatchUp());
    REQUIRE(checker->Checks("shop", "A"));
    checker->Check(entry, buffer);
    return entry.body;
  };

  logged.Apply("events: [{name: A, schema: {maxProperties: 0}}, {name: Plain}]");
  const std::string annotated(check());
  CHECK(annotated == sent.substr(0, sent.size() - 1) +
                         R"(,"violations":[{"path":"/properties","rule":"maxProperties",)" +
                         R"("message":"must have at most 0 properties"}]})");
  CHECK(check() == annotated);
  CHECK((!checker->Checks("shop", "Plain") && !checker->Checks("shop", "New") && !checker->Checks("_verify", "A")));
  Must(logged.catalog->Apply({.removals = {"A"}, .force = true}));
  CHECK(check() == sent);

  logged.Apply("events: [{name: A, state: retired}]");
  const std::string full = R"({"p":")" + std::string(event::kBodyBytesMax - 10, 'x') + "\"}";
  entry.body = full;
  CHECK(check().starts_with(R"({"reason":"retired_event")"));
}

}  // namespace
}  // namespace oncelog::catalog
