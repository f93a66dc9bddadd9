#include "aggregate/http_api.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "aggregate/removal.h"
#include "base/json.h"
#include "config/values.h"

namespace oncelog::aggregate {
namespace {

constexpr std::string_view kRoot = "/v1/aggregates";
constexpr std::size_t kHttpAnswerBytes = 16 * kMiB;
constexpr Duration kLongPollMax = 60s;

http::Response Refusal(const absl::Status& status) {
  if (absl::IsNotFound(status)) return http::Error(404, "not_found", status.message());
  if (absl::IsResourceExhausted(status)) return http::Error(429, "too_many_requests", status.message());
  const bool is_asked_wrongly = absl::IsInvalidArgument(status) || absl::IsOutOfRange(status);
  return is_asked_wrongly ? http::Error(400, "bad_request", status.message())
                          : http::Error(503, "unavailable", status.message());
}

http::Response Busy() { return Refusal(absl::ResourceExhaustedError("too many queries are waiting")); }

std::string JsonStrings(const std::vector<std::string>& texts) {
  return absl::StrCat(
      "[", absl::StrJoin(texts, ",", [](std::string* out, const std::string& text) { AppendJsonString(*out, text); }),
      "]");
}

void AppendDefinition(std::string* out, const Replicas::Parts::value_type& item) {
  const rollup::Plan& plan = item.second->plan();
  const config::Aggregate& aggregate = plan.aggregate;
  const auto add_value = [](std::string* values, const config::AggregateValue& value) {
    absl::StrAppend(values, JsonString(value.name), ":", JsonString(value.text));
  };
  absl::StrAppend(out, R"({"name":)", JsonString(aggregate.name), R"(,"version":)", JsonString(plan.version),
                  R"(,"flow":)", JsonString(aggregate.flow), R"(,"where":)", JsonString(aggregate.where), R"(,"by":)",
                  JsonStrings(aggregate.by), R"(,"window":)", JsonString(aggregate.WindowText()), R"(,"time_zone":)",
                  JsonString(aggregate.time_zone), R"(,"values":{)", absl::StrJoin(aggregate.values, ",", add_value),
                  "}}");
}

std::string AnswerJson(const rollup::Plan& plan, const rollup::Answer& answer) {
  const auto add_row = [&plan](std::string* out, const rollup::Row& row) { rollup::AppendRowJson(*out, plan, row); };
  return absl::StrCat(R"({"rows":[)", absl::StrJoin(answer.rows, ",", add_row), "]",
                      answer.next.empty() ? "" : R"(,"next":)" + JsonString(answer.next), "}\n");
}

// One GET of an aggregate's rows. It takes turns at the desk until it can answer.
class Question {
 public:
  static absl::StatusOr<Question> Read(const http::Request& request, std::shared_ptr<Replica> replica) {
    Question question;
    question.replica_ = std::move(replica);
    question.known_tag_ = request.Header("If-None-Match");
    for (http::Field& field : request.Query()) {
      if (!question.parameters_.emplace(field.name, std::move(field.value)).second) {
        return absl::InvalidArgumentError(absl::StrCat(absl::CHexEscape(field.name), ": is given twice"));
      }
    }
    if (const auto wait = question.parameters_.extract("wait")) {
      const absl::StatusOr<Duration> time = config::ParseDuration(wait.mapped(), 0s, kLongPollMax);
      if (!time.ok()) return absl::InvalidArgumentError(absl::StrCat("wait: expected ", time.status().message()));
      question.wait_ = *time;
    }
    return question;
  }

  // Empty while it waits.
  std::optional<http::Response> Try() {
    const Duration waited = Clock::System().Steady() - asked_at_;
    const bool may_wait = waited < wait_ && !replica_->stopped();
    const std::uint64_t epoch = replica_->epoch();
    if (may_wait && unchanged_at_ == epoch) return std::nullopt;

    const absl::StatusOr<Replica::Snapshot> snapshot = replica_->Ask(parameters_, kHttpAnswerBytes);
    if (absl::IsUnavailable(snapshot.status()) && waited < kCatchUpWait && !replica_->stopped()) return std::nullopt;
    if (!snapshot.ok()) return Refusal(snapshot.status());
    http::Response response{.body = AnswerJson(replica_->plan(), snapshot->answer)};
    const std::string tag = absl::StrCat("\"", absl::Hex(StableHash(response.body), absl::kZeroPad16), "\"");
    if (known_tag_.contains(tag)) {
      unchanged_at_ = epoch;
      if (may_wait) return std::nullopt;
      response = {.status = 304, .content_type = ""};
    }
    response.headers = {{"ETag", tag}, {"Cache-Control", "no-cache"}};
    if (snapshot->watermark) response.headers.push_back({"Oncelog-Watermark", FormatTime(*snapshot->watermark)});
    return response;
  }

 private:
  std::shared_ptr<Replica> replica_;
  rollup::Parameters parameters_;
  std::string known_tag_;
  Duration wait_{};
  SteadyTime asked_at_ = Clock::System().Steady();
  std::optional<std::uint64_t> unchanged_at_;
};

// What follows the root, without the slashes around it.
absl::StatusOr<std::string_view> RestOfPath(const http::Request& request) {
  std::string_view rest = absl::StripSuffix(request.Path().substr(kRoot.size()), "/");
  if (rest.empty() || absl::ConsumePrefix(&rest, "/")) return rest;
  return absl::NotFoundError("aggregates are at /v1/aggregates/NAME");
}

}  // namespace

HttpApi::HttpApi(http::Router& router, stream::Log& log, const Replicas& replicas) : log_(log), replicas_(replicas) {
  using Needs = http::Router::Needs;
  routes_ = {router.Add({.method = "GET",
                         .prefix = std::string(kRoot),
                         .needs = Needs::kReadToken,
                         .handler = std::bind_front(&HttpApi::Get, this)}),
             router.Add({.method = "DELETE",
                         .prefix = std::string(kRoot),
                         .needs = Needs::kEditToken,
                         .handler = std::bind_front(&HttpApi::Delete, this)})};
}

void HttpApi::Get(const http::Request& request, http::Reply reply) {
  const absl::StatusOr<std::string_view> name = RestOfPath(request);
  if (name.ok() && name->empty()) {
    reply(
        {.body = absl::StrCat(R"({"aggregates":[)", absl::StrJoin(replicas_.parts(), ",", AppendDefinition), "]}\n")});
    return;
  }
  const auto replica = name.ok() ? replicas_.Find(*name) : name.status();
  absl::StatusOr<Question> question = replica.ok() ? Question::Read(request, *replica) : replica.status();
  if (!question.ok() || desk_.full()) {
    reply(question.ok() ? Busy() : Refusal(question.status()));
    return;
  }
  desk_.Add([question = *std::move(question), reply = std::move(reply)]() mutable -> std::optional<Duration> {
    const SteadyTime began = Clock::System().Steady();
    std::optional<http::Response> response = question.Try();
    if (!response) return RestAfter(Clock::System().Steady() - began);
    reply(*std::move(response));
    return std::nullopt;
  });
}

void HttpApi::Delete(const http::Request& request, http::Reply reply) {
  std::string_view name = RestOfPath(request).value_or("");
  if (!absl::ConsumeSuffix(&name, "/unused") || desk_.full()) {
    reply(desk_.full() ? Busy() : Refusal(absl::NotFoundError("only /v1/aggregates/NAME/unused can be deleted")));
    return;
  }
  desk_.Add([this, name = std::string(name), reply = std::move(reply)]() mutable -> std::optional<Duration> {
    const auto replica = replicas_.Find(name);
    const auto removed = RemoveVersions(log_, name, replica.ok() ? (*replica)->plan().version : "");
    reply(removed.ok() ? http::Response{.body = absl::StrCat(R"({"removed":)", JsonStrings(*removed), "}\n")}
                       : Refusal(removed.status()));
    return std::nullopt;
  });
}

}  // namespace oncelog::aggregate
