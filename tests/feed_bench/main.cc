// Posts events to access at a fixed rate, subscribes to strategy, and prints what arrived and how soon, as JSON.
// usage: feed_bench ACCESS_HTTP WRITE_KEY STRATEGY_GRPC RATE BATCH SECONDS FROZEN_SUBSCRIBERS
#include <curl/curl.h>
#include <grpcpp/channel.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <atomic>
#include <iostream>
#include <latch>
#include <print>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/sleep.h"
#include "oncelog/v1/strategy.grpc.pb.h"

namespace oncelog {
namespace {

constexpr std::size_t kSubscribers = 10;
constexpr int kConnections = 32;
constexpr std::size_t kWarmUpSeconds = 2;
constexpr Duration kLastWait = 10s;

SteadyTime Now() { return Clock::System().Steady(); }

struct Plan {
  std::string access;
  std::string write_key;
  std::string strategy;
  std::size_t rate;
  std::size_t batch;
  std::size_t seconds;
  std::size_t frozen;

  std::size_t requests() const { return rate * (kWarmUpSeconds + seconds) / batch; }
  std::size_t events() const { return requests() * batch; }
  Duration DueAfter(std::size_t request) const { return Duration(1s) * (request * batch) / rate; }
};

// About 565 bytes. Event `number` is for subscriber `number % kSubscribers`.
void AppendEvent(std::string& out, std::size_t number) {
  const std::uint64_t noise = StableHash(BytesOf(number));
  absl::StrAppend(&out, R"({"type":"track","event":"slice_)", number % kSubscribers, "_", noise % 20,
                  R"(","messageId":"3f2a9c1e-)", absl::Hex(noise, absl::kZeroPad16), "-", number,
                  R"(","anonymousId":"7d0c55aa-41be-4c07-9a31-)", absl::Dec(noise % 50'000, absl::kZeroPad12),
                  R"(","userId":"u)", noise % 50'000, R"(","timestamp":"2026-12-01T11:00:00.123Z",)",
                  R"("properties":{"number":)", number, R"(,"shop_id":)", noise % 9973, R"(,"price":)", noise % 997,
                  R"(.99,"position":)", noise % 50,
                  R"(},"context":{"userAgent":"Mozilla/5.0 (Linux; Android 13; SM-G991B) AppleWebKit/537.36 )"
                  R"((KHTML, like Gecko) Chrome/120.0.6099.0 Mobile Safari/537.36","locale":"zh-CN",)"
                  R"("app":{"name":"shop","version":"7.3.0"},"page":{"path":"/item/)",
                  noise % 999'983, R"("},"library":{"name":"analytics-node","version":"3.1.0"}}},)");
}

// Each request leaves when it is due, whatever has become of the earlier ones, as long as a connection is free.
class Sender {
 public:
  explicit Sender(const Plan& plan) : plan_(plan), sent_at_(plan.requests()), answered_at_(plan.requests()) {}

  void Run() {
    start_ = Now() + 100ms;
    std::vector<std::jthread> connections(kConnections);
    for (std::jthread& connection : connections) connection = std::jthread([this] { SendSome(); });
  }

  SteadyTime due_at(std::size_t request) const { return start_ + plan_.DueAfter(request); }
  SteadyTime sent_at(std::size_t request) const { return sent_at_[request]; }
  SteadyTime answered_at(std::size_t request) const { return answered_at_[request]; }
  std::size_t refused() const { return refused_; }

 private:
  void SendSome() {
    const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
    curl_easy_setopt(curl.get(), CURLOPT_URL, absl::StrCat("http://", plan_.access, "/v1/batch").c_str());
    curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
    curl_easy_setopt(curl.get(), CURLOPT_USERNAME, plan_.write_key.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT, 10L);
    curl_easy_setopt(
        curl.get(), CURLOPT_WRITEFUNCTION, +[](char*, std::size_t, std::size_t bytes, void*) { return bytes; });
    std::string body;
    for (std::size_t request = 0; (request = next_++) < plan_.requests();) {
      body = R"({"batch":[)";
      for (std::size_t i = 0; i < plan_.batch; ++i) AppendEvent(body, request * plan_.batch + i);
      body.back() = ']';
      body += '}';
      curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, body.c_str());
      std::this_thread::sleep_until(due_at(request));
      sent_at_[request] = Now();
      if (curl_easy_perform(curl.get()) != CURLE_OK) ++refused_;
      answered_at_[request] = Now();
    }
  }

  const Plan& plan_;
  SteadyTime start_;
  std::vector<SteadyTime> sent_at_;
  std::vector<SteadyTime> answered_at_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<std::size_t> refused_ = 0;
};

// Each has a connection of its own, parses every event, and resumes from its cursor.
class Subscribers {
 public:
  explicit Subscribers(const Plan& plan) : plan_(plan), received_at_(plan.events()) {
    for (std::size_t index = 0; index < kSubscribers; ++index) {
      threads_.emplace_back([this, index](const std::stop_token& stop) { KeepSubscribed(index, stop); });
    }
    confirmed_.wait();
  }

  bool IsAwaited(std::size_t event) const { return event % kSubscribers >= plan_.frozen; }
  void StopAt(std::size_t received, SteadyTime deadline) {
    while (received_ < received && Now() < deadline) std::this_thread::sleep_for(10ms);
    threads_.clear();
  }
  SteadyTime received_at(std::size_t event) const { return received_at_[event]; }
  std::size_t received() const { return received_; }
  std::size_t repeats() const { return repeats_; }
  std::size_t gaps() const { return gaps_; }

 private:
  void KeepSubscribed(std::size_t index, const std::stop_token& stop) {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    v1::SubscribeRequest request;
    request.add_events(absl::StrCat("slice_", index, "_*"));
    do {
      const auto channel = grpc::CreateCustomChannel(plan_.strategy, grpc::InsecureChannelCredentials(), arguments);
      v1::Strategy::Stub stub(channel);
      grpc::ClientContext call;
      const std::stop_callback cancel(stop, [&call] { call.TryCancel(); });
      const auto reader = stub.Subscribe(&call, request);
      while (ReadNext(*reader, request)) {
        // A frozen subscriber reads nothing, but moves to a restarted server, so that it burdens that one too.
        while (!IsAwaited(index) && channel->GetState(false) == GRPC_CHANNEL_READY && Sleep(50ms, stop)) {
        }
      }
      std::ignore = reader->Finish();
    } while (Sleep(50ms, stop));
  }

  bool ReadNext(grpc::ClientReader<v1::SubscribeResponse>& reader, v1::SubscribeRequest& request) {
    thread_local std::vector<char> block(256 * kKiB);
    google::protobuf::Arena arena(block.data(), block.size());
    auto& response = *google::protobuf::Arena::Create<v1::SubscribeResponse>(&arena);
    if (!reader.Read(&response)) return false;
    const SteadyTime now = Now();
    for (const v1::Event& event : response.events()) {
      const auto number = static_cast<std::size_t>(event.properties().at("number").int_value());
      if (!IsAwaited(number)) continue;
      const bool is_new = received_at_.at(number) == SteadyTime();
      if (is_new) received_at_[number] = now;
      ++(is_new ? received_ : repeats_);
    }
    gaps_ += response.gaps_size();
    if (request.cursor().empty()) confirmed_.count_down();
    request.set_cursor(response.cursor());
    return true;
  }

  const Plan& plan_;
  std::vector<SteadyTime> received_at_;
  std::atomic<std::size_t> received_ = 0;
  std::atomic<std::size_t> repeats_ = 0;
  std::atomic<std::size_t> gaps_ = 0;
  std::latch confirmed_{kSubscribers};
  std::vector<std::jthread> threads_;
};

std::string Percentiles(std::vector<Duration> times) {
  if (times.empty()) return "null";
  std::ranges::sort(times);
  const auto millis = [&](std::size_t per_mille) {
    return 1e3 * ToSeconds(times[(times.size() - 1) * per_mille / 1000]);
  };
  return std::format(R"({{"p50": {:.2f}, "p99": {:.2f}, "p99.9": {:.2f}}})", millis(500), millis(990), millis(999));
}

void Run(const Plan& plan) {
  Subscribers subscribers(plan);
  Sender sender(plan);
  std::cerr << "sending\n";
  sender.Run();
  const double seconds = ToSeconds(Now() - sender.due_at(0));
  std::size_t awaited = 0;
  for (std::size_t event = 0; event < plan.events(); ++event) awaited += subscribers.IsAwaited(event) ? 1 : 0;
  subscribers.StopAt(awaited, Now() + kLastWait);

  std::vector<Duration> from_sent;
  std::vector<Duration> from_due;
  std::vector<Duration> answers;
  for (std::size_t event = plan.rate * kWarmUpSeconds; event < plan.events(); ++event) {
    if (subscribers.received_at(event) == SteadyTime()) continue;
    const std::size_t request = event / plan.batch;
    from_sent.push_back(subscribers.received_at(event) - sender.sent_at(request));
    from_due.push_back(subscribers.received_at(event) - sender.due_at(request));
    answers.push_back(sender.answered_at(request) - sender.sent_at(request));
  }
  std::println(R"({{"rate": {:.0f}, "refused": {}, "awaited": {}, "received": {}, "repeats": {}, "gaps": {}, )"
               R"("from_sent": {}, "from_due": {}, "answer": {}}})",
               static_cast<double>(plan.events()) / seconds, sender.refused(), awaited, subscribers.received(),
               subscribers.repeats(), subscribers.gaps(), Percentiles(from_sent), Percentiles(from_due),
               Percentiles(answers));
}

}  // namespace
}  // namespace oncelog

int main(int argc, char** argv) {
  if (argc != 8) {
    std::cerr << "usage: feed_bench ACCESS_HTTP WRITE_KEY STRATEGY_GRPC RATE BATCH SECONDS FROZEN_SUBSCRIBERS\n";
    return EXIT_FAILURE;
  }
  curl_global_init(CURL_GLOBAL_DEFAULT);
  oncelog::Run({.access = argv[1],
                .write_key = argv[2],
                .strategy = argv[3],
                .rate = std::stoul(argv[4]),
                .batch = std::stoul(argv[5]),
                .seconds = std::stoul(argv[6]),
                .frozen = std::stoul(argv[7])});
}
