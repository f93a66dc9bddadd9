// What every stream::Log must do. The Kafka runs need a broker at ONCELOG_TEST_KAFKA.
#include <catch2/generators/catch_generators.hpp>
#include <cstdlib>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "rig/memory_log.h"
#include "stream/embedded.h"
#include "stream/kafka.h"
#include "stream/scan.h"
#include "stream/shared_tail.h"
#include "support/checks.h"
#include "support/eventually.h"
#include "support/temp_folder.h"

namespace oncelog::stream {
namespace {

using testing::Must;
using Values = std::vector<std::string>;

const Partition kFirst{.stream = "plain", .index = 0};
const Partition kSecond{.stream = "plain", .index = 1};
const Partition kPacked{.stream = "packed"};
const Partition kKeyed{.stream = "keyed"};
const Partition kKept{.stream = "kept"};
const std::vector<Spec> kSpecs = {{.name = "plain", .partitions = 2},
                                  {.name = "packed", .compress = true},
                                  {.name = "keyed", .keep = Keep::kLatestPerKey},
                                  {.name = "kept", .keep = Keep::kUntilTrimmed}};

class Backend {
 public:
  explicit Backend(std::string kind) : kind_(std::move(kind)) { Reopen(); }

  void Reopen() {
    if (kind_ == "memory") {
      if (!log_) log_ = std::make_unique<testing::MemoryLog>();
    } else if (kind_ == "embedded") {
      log_.reset();
      log_ = Must(OpenEmbedded({.folder = folder_.path()}));
    } else {
      const char* broker = std::getenv("ONCELOG_TEST_KAFKA");
      if (broker == nullptr) SKIP("ONCELOG_TEST_KAFKA names no broker");
      log_ = Must(OpenKafka({.topic_prefix = folder_.path().filename(), .client = {{"bootstrap.servers", broker}}}));
    }
    Must(log_->Ensure(kSpecs));
  }

  Log& log() { return *log_; }

  void Write(const Partition& partition, std::vector<Record> records) {
    Must(Must(log_->OpenWriter("writer"))
             ->Commit({.appends = {{.partition = partition, .records = std::move(records)}}}));
  }

  Values Read(const Partition& partition, Offset from = Offset::kOldest) {
    Values values;
    Must(Scan(*log_, {.partition = partition, .next = from}, [&](const Message& message) {
      values.push_back(absl::StrCat(message.record.key, message.record.value));
      return absl::OkStatus();
    }));
    return values;
  }

 private:
  std::string kind_;
  testing::TempFolder folder_;
  std::unique_ptr<Log> log_;
};

#define ON_BACKENDS(...)                          \
  const std::string kind = GENERATE(__VA_ARGS__); \
  CAPTURE(kind);                                  \
  Backend backend(kind)
#define ON_EACH_BACKEND() ON_BACKENDS("memory", "embedded", "kafka")
// The log in memory is for one thread.
#define ON_THREAD_SAFE_BACKENDS() ON_BACKENDS("embedded", "kafka")

TEST_CASE("a transaction spans partitions, keeps their order, and lasts") {
  ON_EACH_BACKEND();
  CHECK(backend.Read(kFirst).empty());
  {
    const auto writer = Must(backend.log().OpenWriter("writer"));
    Must(writer->Commit(
        {.appends = {{kFirst, {{"k", "1"}, {"", "2"}}}, {kSecond, {{"", "3"}}}, {kPacked, {{"key", "4"}}}}}));
    Must(writer->Commit({.appends = {{kFirst, {{"", "5"}}}}}));
  }
  backend.Reopen();
  CHECK(backend.Read(kFirst) == Values{"k1", "2", "5"});
  CHECK(backend.Read(kSecond) == Values{"3"});
  CHECK(backend.Read(kPacked) == Values{"key4"});
}

TEST_CASE("a failed transaction leaves nothing, and its traces do not hide the end") {
  ON_EACH_BACKEND();
  const std::string largest(kRecordBytesMax, 'x');
  const std::string too_large(2 * kRecordBytesMax, 'x');
  backend.Write(kFirst, {{"", largest}});
  CHECK_FALSE(Must(backend.log().OpenWriter("writer"))
                  ->Commit({.appends = {{kFirst, {{"", largest}, {"", largest}}}, {kSecond, {{"", too_large}}}}})
                  .ok());
  backend.Write(kSecond, {{"", "next"}});
  CHECK((backend.Read(kFirst) == Values{largest}));
  CHECK(backend.Read(kSecond) == Values{"next"});
}

TEST_CASE("a new writer fences the old one with its id, and no other") {
  ON_EACH_BACKEND();
  const auto old = Must(backend.log().OpenWriter("task"));
  const auto other = Must(backend.log().OpenWriter("other"));
  Must(old->Commit({.appends = {{kFirst, {{"", "old"}}}}}));
  const auto successor = Must(backend.log().OpenWriter("task"));
  CHECK(absl::IsAborted(old->Commit({.appends = {{kFirst, {{"", "zombie"}}}}})));
  Must(successor->Commit({.appends = {{kFirst, {{"", "new"}}}}}));
  Must(other->Commit({.appends = {{kFirst, {{"", "other"}}}}}));
  CHECK(backend.Read(kFirst) == Values{"old", "new", "other"});
}

TEST_CASE("reading goes on from any record, and from the end") {
  ON_EACH_BACKEND();
  Values values;
  for (int i = 0; i < 70'000; ++i) values.push_back(absl::StrCat(i));
  std::vector<Record> records;
  for (const std::string& value : values) records.push_back({.value = value});
  backend.Write(kPacked, records);
  std::vector<Offset> offsets;
  Must(Scan(backend.log(), {.partition = kPacked}, [&](const Message& message) {
    offsets.push_back(message.offset);
    return absl::OkStatus();
  }));
  REQUIRE(offsets.size() == values.size());
  CHECK((backend.Read(kPacked, offsets[60'001]) == Values(values.begin() + 60'001, values.end())));

  const auto reader = Must(backend.log().OpenReader(Patience::kSome));
  Must(reader->Add({.partition = kPacked, .next = Must(backend.log().GetBounds(kPacked)).end}));
  CHECK(Must(reader->Poll(10ms)).empty());
  const int added_later = Must(reader->Add({.partition = kFirst}));
  backend.Write(kFirst, {{"", "late"}});
  std::span<const Message> messages;
  REQUIRE(testing::Eventually([&] { return !(messages = Must(reader->Poll(100ms))).empty(); }));
  CHECK(messages[0].input == added_later);
  CHECK(messages[0].record.value == "late");
}

TEST_CASE("a reader whose records are gone is told, never moved") {
  ON_EACH_BACKEND();
  backend.Write(kKept, {{"", "trimmed"}});
  const Bounds first = Must(backend.log().GetBounds(kKept));
  backend.Write(kKept, {{"", "kept"}});
  Must(backend.log().Trim(kKept, first.end));
  backend.Reopen();
  CHECK(Must(backend.log().GetBounds(kKept)).oldest == first.end);
  CHECK(backend.Read(kKept) == Values{"kept"});
  for (const Offset from : {first.oldest, Offset{1LL << 40}}) {
    const auto reader = Must(backend.log().OpenReader(Patience::kSome));
    Must(reader->Add({.partition = kKept, .next = from}));
    absl::StatusOr<std::span<const Message>> polled;
    REQUIRE(testing::Eventually([&] { return !(polled = reader->Poll(100ms)).ok() || !polled->empty(); }));
    CHECK(absl::IsOutOfRange(polled.status()));
  }
}

// Polls until it has `count` values.
Values Take(Reader& reader, std::size_t count) {
  Values values;
  REQUIRE(testing::Eventually([&] {
    const std::span<const Message> messages = Must(reader.Poll(20ms));
    for (const Message& message : messages) values.emplace_back(message.record.value);
    return values.size() >= count;
  }));
  return values;
}

TEST_CASE("a transaction of many batches arrives whole and in order") {
  ON_EACH_BACKEND();
  Values written;
  for (int number = 0; number < 12'000; ++number) written.push_back(absl::StrCat(number, std::string(1000, 'x')));
  std::vector<Record> records;
  for (const std::string& value : written) records.push_back({.value = value});
  Must(Must(backend.log().OpenWriter("writer"))->Commit({.appends = {{kPacked, records}, {kFirst, records}}}));
  backend.Reopen();
  CHECK((backend.Read(kPacked) == written));
  CHECK((backend.Read(kFirst) == written));
}

TEST_CASE("a partition that is added later disturbs none that is being read") {
  ON_EACH_BACKEND();
  backend.Write(kSecond, {{"", "old"}});
  backend.Write(kFirst, {{"", "1"}});
  const auto reader = Must(backend.log().OpenReader(Patience::kMuch));
  Must(reader->Add({.partition = kFirst}));
  CHECK(Take(*reader, 1) == Values{"1"});
  Must(reader->Add({.partition = kSecond}));
  CHECK(Take(*reader, 1) == Values{"old"});
  backend.Write(kFirst, {{"", "2"}});
  CHECK(Take(*reader, 1) == Values{"2"});
}

TEST_CASE("readers of a shared tail each get every record once, however far they fall behind") {
  ON_THREAD_SAFE_BACKENDS();
  const auto tail = SharedTail::Start(backend.log());
  tail->KeepAtMost(100 * kKiB);
  const auto writer = Must(backend.log().OpenWriter("writer"));
  Values written;
  const auto write = [&] {
    written.push_back(absl::StrCat(written.size(), std::string(20 * kKiB, 'x')));
    Must(writer->Commit({.appends = {{kFirst, {{"", written.back()}}}, {kSecond, {{"", "unread"}}}}}));
  };
  write();
  // One reads at every round, one at every third, and one at every twelfth, when the tail has long moved on.
  std::map<int, std::pair<std::unique_ptr<Reader>, Values>> readers;
  for (const int pace : {1, 3, 12}) Must((readers[pace].first = tail->OpenReader())->Add({.partition = kFirst}));
  const auto other = tail->OpenReader();
  Must(other->Add({.partition = kSecond}));
  Take(*other, 1);
  for (int round = 0; round <= 24; ++round) {
    write();
    for (auto& [pace, one] : readers) {
      if (round % pace != 0) continue;
      std::ranges::move(Take(*one.first, written.size() - one.second.size()), std::back_inserter(one.second));
      REQUIRE((one.second == written));
    }
  }
  const Offset end = Must(backend.log().GetBounds(kFirst)).end;
  Reader& reader = *readers[1].first;
  CHECK(testing::Eventually([&] { return Must(reader.Poll(20ms)).empty() && reader.Next(0) >= end; }));
}

TEST_CASE("readers that keep up with a shared tail get the very same bytes") {
  ON_THREAD_SAFE_BACKENDS();
  const auto tail = SharedTail::Start(backend.log());
  tail->KeepAtMost(kMiB);
  const std::array readers = {tail->OpenReader(), tail->OpenReader()};
  for (const auto& reader : readers) {
    Must(reader->Add({.partition = kPacked, .next = Must(backend.log().GetBounds(kPacked)).end}));
    CHECK(Must(reader->Poll(0ms)).empty());
  }
  backend.Write(kPacked, {{"", "shared"}});
  std::vector<const void*> places;
  for (const auto& reader : readers) {
    std::span<const Message> messages;
    REQUIRE(testing::Eventually([&] { return !(messages = Must(reader->Poll(20ms))).empty(); }));
    CHECK(messages.front().record.value == "shared");
    places.push_back(messages.front().record.value.data());
  }
  CHECK(places.front() == places.back());
}

TEST_CASE("one reader's trouble with a shared tail stays its own") {
  ON_THREAD_SAFE_BACKENDS();
  const auto tail = SharedTail::Start(backend.log());
  tail->KeepAtMost(kMiB);
  const auto sound = tail->OpenReader();
  const auto lost = tail->OpenReader();
  Must(sound->Add({.partition = kFirst}));
  Must(lost->Add({.partition = kFirst, .next = Offset{1'000'000'000}}));
  backend.Write(kFirst, {{"", "1"}});
  CHECK(testing::Eventually([&] { return absl::IsOutOfRange(lost->Poll(20ms).status()); }));
  CHECK(Take(*sound, 1) == Values{"1"});
}

TEST_CASE("a keyed stream ends with the latest value of each key") {
  ON_EACH_BACKEND();
  backend.Write(kKeyed, {{"a", "1"}, {"b", "1"}, {"c", "1"}});
  backend.Write(kKeyed, {{"a", "2"}, {"b", ""}});
  backend.Reopen();
  std::map<char, std::string> latest;
  for (const std::string& record : backend.Read(kKeyed)) latest[record[0]] = record.substr(1);
  CHECK(latest['a'] == "2");
  CHECK(latest['b'].empty());
  CHECK(latest['c'] == "1");
}

TEST_CASE("a stream in another shape is refused, unless it may grow") {
  ON_EACH_BACKEND();
  Log& log = backend.log();
  const auto ensure = [&](const Spec& spec) { return log.Ensure({&spec, 1}); };
  backend.Write(kSecond, {{"", "stays"}});
  CHECK(absl::IsFailedPrecondition(ensure({.name = "plain", .partitions = 4})));
  CHECK(absl::IsFailedPrecondition(ensure({.name = "plain", .partitions = 1, .may_grow = true})));
  CHECK(absl::IsFailedPrecondition(ensure({.name = "plain", .partitions = 2, .keep = Keep::kUntilTrimmed})));
  Must(ensure({.name = "plain", .partitions = 4, .may_grow = true}));
  CHECK(Must(log.CountPartitions("plain")) == 4);
  backend.Write({.stream = "plain", .index = 3}, {{"", "new"}});
  CHECK(backend.Read(kSecond) == Values{"stays"});
}

TEST_CASE("a stream that does not exist is never made by using it") {
  ON_EACH_BACKEND();
  Log& log = backend.log();
  backend.Write(kPacked, {{"", "gone"}});
  Must(log.Remove("packed"));
  REQUIRE(testing::Eventually([&] { return absl::IsNotFound(log.CountPartitions("packed").status()); }));
  CHECK(absl::IsNotFound(log.Remove("packed")));
  CHECK(absl::IsNotFound(log.GetBounds({.stream = "misspelt"}).status()));
  CHECK(absl::IsNotFound(AppendOne(log, {.stream = "misspelt"}, {"", "x"})));
  backend.Reopen();
  CHECK(backend.Read(kPacked).empty());
}

TEST_CASE("members share a stream's partitions") {
  const std::string kind = GENERATE("embedded", "kafka");
  Backend backend(kind);
  std::mutex mutex;
  std::array<std::set<int>, 2> owned;
  const auto join = [&](int member) {
    return Must(backend.log().Join("group", "plain", [&, member](const std::set<int>& partitions) {
      const std::scoped_lock lock(mutex);
      owned[member] = partitions;
    }));
  };
  const auto owns = [&](int member, std::size_t count) {
    return testing::Eventually([&] {
      const std::scoped_lock lock(mutex);
      return owned[member].size() == count;
    });
  };
  const auto first = join(0);
  REQUIRE(owns(0, 2));
  if (kind == "embedded") return;  // Only one process has it open.
  auto second = join(1);
  CHECK((owns(1, 1) && owns(0, 1)));
  second.reset();
  CHECK(owns(0, 2));
}

}  // namespace
}  // namespace oncelog::stream
