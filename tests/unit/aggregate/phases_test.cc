#include "aggregate/phases.h"

#include <catch2/generators/catch_generators_range.hpp>
#include <list>
#include <random>

#include "definitions.h"
#include "rig/memory_log.h"
#include "rollup/keys.h"
#include "stage/loop.h"
#include "stream/scan.h"
#include "support/manual_clock.h"
#include "support/temp_folder.h"
#include "topology/aggregates.h"

namespace oncelog::aggregate {
namespace {

using std::chrono::days;
using testing::MemoryLog;
using testing::Must;
using Latest = std::map<std::string, std::string>;

// Both phases of one aggregate on their real loops, stepped by hand.
class Phases {
 public:
  explicit Phases(std::string_view settings)
      : config_(Must(LoadWith(settings)).config),
        plan_(std::make_shared<const rollup::Plan>(config_.aggregates->all[0])) {
    Must(log_.Ensure(topology::AllStreams(config_)));
    for (const int index : {0, 1}) {
      const TotalOptions options{.partition = index,
                                 .results = {.stream = topology::Results("a")},
                                 .folder = folder_.path() / absl::StrCat(index),
                                 .step_bytes = 300};
      tasks_.emplace_back(absl::StrCat("aggregate.partial.", index), std::bind_front(MakePartialPhase, plan_, index));
      tasks_.emplace_back(absl::StrCat("aggregate.total.", index), std::bind_front(MakeTotalPhase, plan_, options));
    }
  }

  testing::ManualClock& clock() { return clock_; }
  void HoldWatermarkAt(std::optional<WallTime> time) { held_at_ = time; }
  const std::string& version() const { return plan_->version; }

  void Send(WallTime time, std::string_view members) {
    const std::string record = absl::StrCat("{", members, R"(,"receivedAt":")", FormatTime(clock_.Now()),
                                            R"(","timestamp":")", FormatTime(time), "\"}");
    Must(stream::AppendOne(log_, {.stream = topology::Queue("all"), .index = sent_++ % 2}, {.value = record}));
  }

  // Each round takes a second. With `random`, one call of the log in twenty fails.
  void Run(int rounds = 12, std::mt19937* random = nullptr) {
    for (int round = 0; round < rounds; ++round) {
      clock_.Advance(1s);
      v1::Mark mark;
      mark.set_watermark(ToMicros(held_at_.value_or(clock_.Now())));
      for (const int index : {0, 1}) {
        Must(stream::AppendOne(log_, {.stream = topology::kMarks},
                               {.key = topology::FilterTask("all", index), .value = block::Serialize(mark)}));
      }
      log_.next_fault = [random] {
        return random != nullptr && (*random)() % 20 == 0 ? static_cast<MemoryLog::Fault>(1 + ((*random)() % 2))
                                                          : MemoryLog::Fault::kNone;
      };
      for (Task& task : tasks_) Step(task);
      log_.next_fault = [] { return MemoryLog::Fault::kNone; };
    }
  }

  // The clock of expiry needs a running task to catch up with a leap.
  void Pass(Duration time) {
    for (const Duration leap : {time * 15 / 16, time / 16}) {
      clock_.Advance(leap);
      Run(30);
    }
  }

  // The rows that a reader of the results stream ends up with.
  Latest Results() {
    Latest rows;
    Must(stream::Scan(log_, {.partition = {.stream = topology::Results("a")}}, [&](const stream::Message& message) {
      rows[std::string(message.record.key)] = message.record.value;
      return absl::OkStatus();
    }));
    std::erase_if(rows, [](const auto& row) { return row.second.contains(R"("values":null)"); });
    return rows;
  }

  // The first bytes of the keys that the tables hold, in order.
  std::string Cells() {
    std::string kinds;
    for (const auto& from : Must(stream::StartOf(log_, topology::Totals(topology::AggregateId(plan_->aggregate))))) {
      Latest cells;
      Must(stream::Scan(log_, from, [&](const stream::Message& message) {
        v1::TableRecord record;
        Must(block::Parse(message.record.value, record));
        for (int i = 0; i < record.keys_size(); ++i) cells[record.keys(i)] = record.values(i);
        return absl::OkStatus();
      }));
      for (const auto& [key, value] : cells) kinds.append(value.empty() ? 0 : 1, key.front());
    }
    std::ranges::sort(kinds);
    return kinds;
  }

 private:
  struct Task {
    Task(const std::string& task, stage::MakeStage make) : name(task), make_stage(std::move(make)), meters(task) {}

    std::string name;
    stage::MakeStage make_stage;
    stage::Meters meters;
    std::optional<stage::Loop> loop;
  };

  void Step(Task& task) {
    absl::Status status;
    if (!task.loop) {
      const stage::LoopOptions options{.task = task.name, .commit_interval = 0s, .mark_spacing = 1s, .heartbeat = 1s};
      status = task.loop.emplace(log_, clock_, task.meters, options, task.make_stage()).Start();
    }
    for (int turn = 0; turn < 4 && status.ok(); ++turn) status = task.loop->Turn(0s).status();
    if (status.ok()) return;
    INFO(status.message());
    REQUIRE(absl::IsUnavailable(status));
    task.loop.reset();
  }

  const config::Config config_;
  const std::shared_ptr<const rollup::Plan> plan_;
  testing::TempFolder folder_;
  testing::ManualClock clock_;
  MemoryLog log_;
  std::list<Task> tasks_;
  std::optional<WallTime> held_at_;
  int sent_ = 0;
};

struct Sale {
  WallTime time;
  unsigned shop = 0;
  unsigned buyer = 0;
  int amount = 0;
};

// The values of kSaleValues, counted the plain way.
constexpr std::string_view kSaleValues =
    "by: shop, values: {a: count, b: sum(amount), c: min(amount), d: p50(amount), e: distinct(buyer), f: top2(buyer)}";

std::string ValuesOf(const std::vector<Sale>& sales) {
  std::vector<int> amounts;
  std::map<std::string, int> by_buyer;
  for (const Sale& sale : sales) {
    amounts.push_back(sale.amount);
    ++by_buyer[absl::StrCat(sale.buyer)];
  }
  std::ranges::sort(amounts);
  std::map<std::pair<int, std::string>, std::string> ranked;
  for (const auto& [buyer, count] : by_buyer) {
    ranked[{-count, buyer}] = absl::StrCat(R"({"value":")", buyer, R"(","count":)", count, "}");
  }
  const std::string second = ranked.size() > 1 ? "," + std::next(ranked.begin())->second : "";
  return absl::StrCat(R"({"a":)", sales.size(), R"(,"b":)", std::ranges::fold_left(amounts, 0, std::plus()), R"(,"c":)",
                      amounts.front(), R"(,"d":)", amounts[(amounts.size() - 1) / 2], R"(,"e":)", by_buyer.size(),
                      R"(,"f":[)", ranked.begin()->second, second, "]}");
}

Latest RowsOf(const std::vector<Sale>& sales, bool last_three_days, Phases& phases) {
  const WallTime first_day = std::chrono::floor<days>(phases.clock().Now()) - days(2);
  std::map<std::pair<WallTime, unsigned>, std::vector<Sale>> groups;
  for (const Sale& sale : sales) {
    if (last_three_days && sale.time < first_day) continue;
    groups[{last_three_days ? first_day : std::chrono::floor<days>(sale.time), sale.shop}].push_back(sale);
  }
  Latest rows;
  for (const auto& [key, group] : groups) {
    const std::string window = absl::StrCat(R"("window":")", rollup::FormatWindow(rollup::SecondsOf(key.first)), "\",");
    const std::string by = absl::StrCat(R"("by":{"shop":)", key.second, "}");
    rows[absl::StrCat("{", last_three_days ? "" : window, by, "}")] =
        absl::StrCat("{", window, by, R"(,"values":)", ValuesOf(group), R"(,"version":")", phases.version(), "\"}");
  }
  return rows;
}

TEST_CASE("rows equal a plain count, through late events, failed commits and the change of days") {
  const int seed = GENERATE(range(0, 4));
  const bool rolling = seed % 2 == 0;
  std::mt19937 random(seed);
  Phases phases(absl::StrCat(kSaleValues, ", window: ", rolling ? "last 3 days" : "day"));
  std::vector<Sale> sales;
  for (int step = 0; step < 14; ++step) {
    phases.clock().Advance(std::chrono::hours(random() % 30));
    for (int count = step % 7 < 4 ? 40 : 0; count > 0; --count) {
      const Sale& sale = sales.emplace_back(phases.clock().Now() - std::chrono::hours(random() % 100), random() % 6,
                                            random() % 7, static_cast<int>(random() % 1'000) - 500);
      phases.Send(sale.time,
                  absl::StrCat(R"("shop":)", sale.shop, R"(,"buyer":)", sale.buyer, R"(,"amount":)", sale.amount));
      if (count % 10 == 0) phases.Run(1, &random);
    }
    phases.Run();
    REQUIRE(phases.Results() == RowsOf(sales, rolling, phases));
  }
  phases.Pass(days(rolling ? 32 : 500));
  CHECK(phases.Cells().find_first_of("impr") == std::string::npos);
}

TEST_CASE("history lives for `keep` from its last event, and an expired window takes no more") {
  Phases phases("window: hour, keep: 1d, values: {n: count, u: distinct(user)}");
  const WallTime long_ago = phases.clock().Now() - days(4'000);
  phases.Send(long_ago, R"("user":1)");
  phases.Send(phases.clock().Now() + days(30'000), R"("user":1)");
  phases.Run();
  phases.Pass(23h);
  phases.Send(long_ago, R"("user":2)");
  phases.Run();
  const Latest rows = phases.Results();
  CHECK(rows.begin()->second.contains(R"({"n":2,"u":2})"));
  CHECK(phases.Cells() == "iimmmrrzz");

  phases.Pass(30h);
  phases.Send(long_ago, R"("user":3)");
  phases.Run();
  CHECK(phases.Results() == rows);
  CHECK(phases.Cells() == "imrxzz");
}

TEST_CASE("the spellings of a number are one group") {
  Phases phases("by: [k], values: {n: count}");
  for (const char* number : {"0", "-0", "0.0", "-10", "-1e1"})
    phases.Send(phases.clock().Now(), absl::StrCat(R"("k":)", number));
  phases.Run();
  CHECK(phases.Results().size() == 2);
}

TEST_CASE("a replay holds expiry back only while it runs") {
  Phases phases("window: hour, keep: 1d, values: {n: count}");
  phases.Send(phases.clock().Now(), R"("user":1)");
  phases.Run();
  phases.HoldWatermarkAt(WallTime());
  phases.Pass(30h);
  CHECK(phases.Cells() == "irzz");
  phases.HoldWatermarkAt(std::nullopt);
  phases.Run();
  CHECK(phases.Cells() == "xzz");
}

TEST_CASE("a clock that jumps ahead and back deletes nothing") {
  const std::string window = GENERATE("day, keep: 1d", "last 2 days");
  Phases phases("values: {n: count, u: distinct(user)}, window: " + window);
  phases.Send(phases.clock().Now(), R"("user":1)");
  phases.Run();
  for (const int jump : {365, -365}) {
    phases.clock().Jump(days(jump));
    phases.Run();
  }
  phases.Send(phases.clock().Now(), R"("user":1)");
  phases.Run();
  const Latest rows = phases.Results();
  REQUIRE(rows.size() == 1);
  CHECK(rows.begin()->second.contains(R"({"n":2,"u":1})"));
}

}  // namespace
}  // namespace oncelog::aggregate
