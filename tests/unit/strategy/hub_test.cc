#include "strategy/hub.h"

#include <algorithm>
#include <random>
#include <set>

#include "config/config.h"
#include "strategy/breaker.h"
#include "strategy/event_encoder.h"
#include "strategy/roster.h"
#include "support/checks.h"
#include "support/manual_clock.h"

namespace oncelog::strategy {
namespace {

using testing::Must;

// An access node's log of one event a record, at offsets 0, 1, 2 and so on.
struct Log {
  NodeKey key;
  std::vector<std::string> records;
  std::shared_ptr<Node> node;

  wal::Position End() const { return {.segment = 1, .offset = records.size()}; }
  // Returns the event as subscribers get it.
  std::string Append(std::uint64_t number) {
    const std::string user = std::to_string(number % 50);
    const event::Entry entry{.fingerprint = {.low = number}, .source = "s", .name = "n", .user = user, .body = "{}"};
    event::AppendEntry(records.emplace_back(), entry);
    return EncodeEvent(entry);
  }
  Stretch From(std::uint64_t offset, std::uint64_t count) const {
    Stretch stretch{.to = {.segment = 1, .offset = std::min<std::uint64_t>(offset + count, records.size())}};
    for (; offset < stretch.to.offset; ++offset) stretch.records.push_back({records[offset], offset + 1});
    return stretch;
  }
  void Publish(std::uint64_t count) const { node->Publish(From(node->position().offset, count)); }
  void Replay(std::uint64_t count) const {
    Must(node->Replay([&](Node::Start start) {
      return From(std::holds_alternative<WallTime>(start) ? 0 : std::get<wal::Position>(start).offset, count);
    }));
  }
};

struct Client {
  Interest interest;
  std::shared_ptr<Subscription> subscription;
  std::string cursor;
  std::multiset<std::string> events;
  Gaps gaps;

  void Connect(Hub& hub) {
    subscription = Must(hub.Subscribe(interest, cursor));
    Take(0);
  }
  void Take(std::size_t count) {
    const Delivery delivery = Must(subscription->Take(0us, count));
    for (const EncodedEvent& event : delivery.events) events.insert(*event);
    gaps.Include(delivery.gaps);
    cursor = delivery.cursor;
  }
};

// Two nodes, a lone subscriber and a group of three.
struct World {
  explicit World(std::uint64_t seed) : random(seed) { Restart(); }

  void Restart() {
    hub.emplace(clock, kMiB);
    for (Log& log : logs) log.node = hub->Attach(log.key, log.End());
    for (Client& client : clients) client.Connect(*hub);
  }

  void Step() {
    Log& log = logs.at(random() % logs.size());
    Client& client = clients.at(random() % clients.size());
    const std::uint64_t choice = random() % 100;
    if (choice < 35) {
      sent.insert(log.Append(sent.size()));
    } else if (choice < 50) {
      log.Publish(1 + random() % 5);
    } else if (choice < 70) {
      log.Replay(1 + random() % 7);
    } else if (choice < 96) {
      // A cursor lies between parcels, so only the group, which may see repeats, stops inside one.
      client.Take(client.interest.group.empty() ? SIZE_MAX : random() % 4);
    } else if (choice < 99) {
      hub->Unsubscribe(*client.subscription);
      client.Connect(*hub);
    } else {
      Restart();
    }
  }

  void Settle() {
    for (const Log& log : logs) log.Publish(log.records.size());
    for (int round = 0; round < 300; ++round) {
      for (const Log& log : logs) log.Replay(100);
    }
    for (Client& client : clients) client.Take(SIZE_MAX);
  }

  std::mt19937_64 random;
  testing::ManualClock clock;
  std::optional<Hub> hub;
  std::vector<Log> logs = {{.key = NodeKey{1}}, {.key = NodeKey{2}}};
  std::vector<Client> clients = {{}, {{.group = "g"}}, {{.group = "g"}}, {{.group = "g"}}};
  std::multiset<std::string> sent;
};

TEST_CASE("through reconnects and restarts a subscriber gets each event once, and a group misses none") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    World world(seed);
    for (int step = 0; step < 600; ++step) world.Step();
    world.Settle();
    REQUIRE((world.clients[0].events == world.sent));
    std::set<std::string> shared;
    for (const Client& member : std::span(world.clients).subspan(1))
      shared.insert(member.events.begin(), member.events.end());
    REQUIRE(shared.size() == world.sent.size());
    for (const Client& client : world.clients) REQUIRE(client.gaps.empty());
  }
}

TEST_CASE("a node of the cursor that never shows is told as lost, after the patience") {
  World world(1);
  Client& client = world.clients[0];
  Hub restarted(world.clock, kMiB);
  client.Connect(restarted);
  world.clock.Advance(59s);
  restarted.Sweep(1min);
  client.Take(1);
  CHECK(client.gaps.empty());
  world.clock.Advance(1s);
  restarted.Sweep(1min);
  client.Take(1);
  CHECK(client.gaps.counts() == Gaps::Counts{{GapReason::kNodeLost, std::nullopt}});
  CHECK(Must(FeedCursor::Parse(client.cursor)).marks.empty());
}

TEST_CASE("forgetting a node moves the start of that node alone") {
  World world(1);
  Client& client = world.clients[0];
  const WallTime began = Must(FeedCursor::Parse(client.cursor)).since;
  world.clock.Advance(1min);
  world.hub->Detach(NodeKey{1}, /*complete=*/true);
  world.clock.Advance(1min);
  world.hub->Sweep(1min);
  client.Take(1);
  FeedCursor cursor = Must(FeedCursor::Parse(client.cursor));
  CHECK(cursor.StartOf(NodeKey{1}) >= began + 1min);
  CHECK(cursor.StartOf(NodeKey{3}) == began);

  for (std::uint64_t key = 0; key < FeedCursor::kGoneMax; ++key) cursor.Forget(NodeKey{10 + key}, began + 1h);
  CHECK(Must(FeedCursor::Parse(cursor.ToText())).gone.size() == FeedCursor::kGoneMax);
  CHECK(cursor.StartOf(NodeKey{1}) == began);
}

TEST_CASE("a member that resumes gets the share of those who left before it") {
  World world(1);
  Client& last = world.clients[1];
  for (const Client& member : std::span(world.clients).subspan(2)) world.hub->Unsubscribe(*member.subscription);
  last.Take(1);
  world.hub->Unsubscribe(*last.subscription);
  for (std::uint64_t number = 0; number < 50; ++number) world.sent.insert(world.logs[0].Append(number));
  world.logs[0].Publish(50);
  last.Connect(*world.hub);
  world.Settle();
  CHECK((last.events == world.sent));
}

TEST_CASE("a cursor with any character changed or cut is refused") {
  const std::string cursor = World(1).clients[1].cursor;
  CHECK(Must(FeedCursor::Parse(cursor)).ToText() == cursor);
  for (std::size_t place = 0; place + 1 < cursor.size(); ++place) {
    std::string changed = cursor;
    changed[place] = changed[place] == 'A' ? 'B' : 'A';
    CHECK(absl::IsInvalidArgument(FeedCursor::Parse(changed).status()));
    CHECK(absl::IsInvalidArgument(FeedCursor::Parse(cursor.substr(0, place)).status()));
  }
}

TEST_CASE("the breaker backs off, opens, and closes on one success") {
  Breaker breaker(3, 5s);
  for (const Duration wait : {50ms, 100ms, 5000ms, 5000ms}) {
    breaker.Record(false);
    CHECK(breaker.Wait() == wait);
    CHECK(breaker.open() == (wait == 5s));
  }
  breaker.Record(true);
  CHECK(breaker.Wait() == 0us);
}

using Connections = std::map<std::string, bool>;

struct ListedLink final : Link {
  ListedLink(Connections& all, const std::string& address) : all(all), own(all.emplace(address, true).first) {}
  ~ListedLink() override { all.erase(own); }
  bool connected() const override { return own->second; }

  Connections& all;
  Connections::iterator own;
};

TEST_CASE("links follow DNS, outlast its failures, and see a leaving node out") {
  absl::StatusOr<std::set<std::string>> answer = std::set<std::string>{"127.0.0.2", "::1"};
  Connections links;
  Roster roster([&](const std::string&) { return answer; },
                [&](const std::string& address, const config::Dialing& dialing) {
                  CHECK(dialing.server_name == "access");
                  return std::make_unique<ListedLink>(links, address);
                });
  const config::Follow settings{.nodes = {"access:81"}};
  roster.Refresh(settings);
  CHECK(links == Connections{{"127.0.0.2:81", true}, {"[::1]:81", true}});

  answer = std::set<std::string>{"127.0.0.2", "127.0.0.3"};
  roster.Refresh(settings);
  CHECK(links.size() == 3);
  links["[::1]:81"] = false;
  roster.Refresh(settings);
  CHECK(links == Connections{{"127.0.0.2:81", true}, {"127.0.0.3:81", true}});

  answer = absl::UnavailableError("no answer");
  roster.Refresh(settings);
  CHECK(links.size() == 2);
  roster.Refresh({});
  CHECK(links.empty());
}

TEST_CASE("a public listener serves followers only with a token") {
  CHECK(config::ServesFollowers({.grpc = "127.0.0.1:1"}));
  CHECK_FALSE(config::ServesFollowers({.grpc = "0.0.0.0:1"}));
  CHECK(config::ServesFollowers({.grpc = "0.0.0.0:1", .feed = {.token = "t"}}));
  CHECK_FALSE(config::ServesFollowers({.grpc = "", .feed = {.token = "t"}}));
}

}  // namespace
}  // namespace oncelog::strategy
