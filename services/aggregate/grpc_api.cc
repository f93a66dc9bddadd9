#include "aggregate/grpc_api.h"

#include <atomic>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "oncelog/v1/aggregates.grpc.pb.h"
#include "rpc/bearer.h"
#include "rpc/status.h"

namespace oncelog::aggregate {
namespace {

// As a message it is bigger, and must stay within the 4 MiB that clients take by default.
constexpr std::size_t kGrpcAnswerBytes = 1 * kMiB;
constexpr int kCallsMax = 256;

rollup::Parameters ParametersOf(const v1::AggregateQuery& query) {
  const auto number = [](std::uint32_t value) { return value == 0 ? "" : absl::StrCat(value); };
  rollup::Parameters parameters = {{"from", query.from()},          {"to", query.to()},
                                   {"window", query.window()},      {"sort", query.sort()},
                                   {"after", query.after()},        {"last", number(query.last())},
                                   {"limit", number(query.limit())}};
  std::erase_if(parameters, [](const auto& item) { return item.second.empty(); });
  for (const auto& [field, text] : query.by()) parameters["by." + field] = text;
  return parameters;
}

void FillCell(const std::string& json, v1::AggregateCell& cell) {
  cell.set_json(json);
  if (double number = 0; absl::SimpleAtod(json, &number)) cell.set_number(number);
}

void FillRow(const rollup::Plan& plan, const rollup::Row& row, v1::AggregateRow& out) {
  out.set_key(row.key);
  if (row.window) out.set_window(rollup::FormatWindow(*row.window));
  for (std::size_t i = 0; i < row.by.size(); ++i) {
    v1::AggregateCell& cell = (*out.mutable_by())[plan.aggregate.by[i]];
    FillCell(row.by[i].Json(), cell);
    if (row.by[i].is_string) cell.set_text(row.by[i].text);
  }
  for (std::size_t i = 0; i < row.values.size(); ++i) {
    FillCell(row.values[i], (*out.mutable_values())[plan.aggregate.values[i].name]);
  }
}

// What a client has been sent, so that it gets only the difference.
class Sent {
 public:
  v1::AggregateRows Update(const rollup::Plan& plan, const Replica::Snapshot& snapshot) {
    v1::AggregateRows news;
    absl::flat_hash_map<std::string, std::uint64_t> hashes;
    for (const rollup::Row& row : snapshot.answer.rows) {
      auto hash = static_cast<std::uint64_t>(row.window.value_or(0));
      for (const std::string& value : row.values) hash = StableHash(value, hash);
      hashes[row.key] = hash;
      const auto before = hashes_.extract(row.key);
      if (!before || before.mapped() != hash) FillRow(plan, row, *news.add_rows());
    }
    for (const auto& [key, hash] : hashes_) news.add_removed(key);
    hashes_ = std::move(hashes);
    news.set_next(snapshot.answer.next);
    if (snapshot.watermark) news.set_watermark(FormatTime(*snapshot.watermark));
    return news;
  }

 private:
  absl::flat_hash_map<std::string, std::uint64_t> hashes_;
};

// False as soon as there is no reason to go on.
bool Pause(Duration time, const grpc::ServerContext& call, const Replica& replica) {
  for (; !call.IsCancelled() && !replica.stopped(); time -= kLookEvery) {
    if (time <= 0s) return true;
    std::this_thread::sleep_for(std::min(time, kLookEvery));
  }
  return false;
}

absl::StatusOr<Replica::Snapshot> AskOnceLoaded(Replica& replica, const rollup::Parameters& parameters,
                                                const grpc::ServerContext& call) {
  for (Duration waited{};; waited += kLookEvery) {
    auto snapshot = replica.Ask(parameters, kGrpcAnswerBytes);
    if (!absl::IsUnavailable(snapshot.status()) || waited >= kCatchUpWait || !Pause(kLookEvery, call, replica)) {
      return snapshot;
    }
  }
}

absl::Status WatchRows(Replica& replica, const rollup::Parameters& parameters, const grpc::ServerContext& call,
                       grpc::ServerWriter<v1::AggregateRows>& writer) {
  Sent sent;
  std::optional<std::uint64_t> answered_at;
  for (Duration rest{}; Pause(rest, call, replica);) {
    rest = kLookEvery;
    const std::uint64_t epoch = replica.epoch();
    if (answered_at == epoch) continue;
    const SteadyTime began = Clock::System().Steady();
    ASSIGN_OR_RETURN(const Replica::Snapshot snapshot, AskOnceLoaded(replica, parameters, call));
    const v1::AggregateRows news = sent.Update(replica.plan(), snapshot);
    rest = RestAfter(Clock::System().Steady() - began);
    const bool worth_sending = !answered_at || !news.rows().empty() || !news.removed().empty();
    if (worth_sending && !writer.Write(news)) break;
    answered_at = epoch;
  }
  return absl::UnavailableError("the aggregate was changed or this process is stopping; call again");
}

class GrpcApi final : public v1::Aggregates::Service {
 public:
  GrpcApi(const config::Admin& settings, const Replicas& replicas) : settings_(settings), replicas_(replicas) {}

  grpc::Status Query(grpc::ServerContext* call, const v1::AggregateQuery* query, v1::AggregateRows* rows) override {
    return rpc::ToGrpc(WithReplica(*call, query->name(), [&](Replica& replica) -> absl::Status {
      ASSIGN_OR_RETURN(const Replica::Snapshot snapshot, AskOnceLoaded(replica, ParametersOf(*query), *call));
      *rows = Sent().Update(replica.plan(), snapshot);
      return absl::OkStatus();
    }));
  }

  grpc::Status Watch(grpc::ServerContext* call, const v1::AggregateQuery* query,
                     grpc::ServerWriter<v1::AggregateRows>* writer) override {
    return rpc::ToGrpc(WithReplica(*call, query->name(), [&](Replica& replica) {
      return WatchRows(replica, ParametersOf(*query), *call, *writer);
    }));
  }

 private:
  bool MayRead(const grpc::ServerContext& call) const {
    return settings_.token.empty() || rpc::Bears(call, settings_.token) ||
           (!settings_.read_token.empty() && rpc::Bears(call, settings_.read_token));
  }

  absl::Status WithReplica(const grpc::ServerContext& call, std::string_view name,
                           const std::function<absl::Status(Replica&)>& use) {
    if (!MayRead(call)) {
      return absl::UnauthenticatedError("the bearer token is missing, or is neither admin.token nor admin.read_token");
    }
    const absl::Cleanup leave = [this] { --calls_; };
    if (++calls_ > kCallsMax) return absl::ResourceExhaustedError(absl::StrCat("over ", kCallsMax, " calls are open"));
    ASSIGN_OR_RETURN(const std::shared_ptr<Replica> replica, replicas_.Find(name));
    return use(*replica);
  }

  const config::Admin& settings_;
  const Replicas& replicas_;
  std::atomic<int> calls_ = 0;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeGrpcApi(const config::Admin& settings, const Replicas& replicas) {
  return std::make_shared<GrpcApi>(settings, replicas);
}

}  // namespace oncelog::aggregate
