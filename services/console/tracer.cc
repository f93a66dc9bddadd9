#include "console/tracer.h"

#include <ranges>

#include "audit/audit.h"
#include "console/watched_log.h"

namespace oncelog::console {
namespace {

constexpr Duration kAbandonedAfter = 10s;
constexpr std::size_t kSightingsOfStream = 50;

Json DescribeStreams(const std::vector<audit::Sighting>& sightings) {
  std::vector<Json> streams;
  const auto same_stream = [](const auto& left, const auto& right) { return left.stream == right.stream; };
  for (const auto in_stream : sightings | std::views::chunk_by(same_stream)) {
    std::vector<Json> shown;
    for (const audit::Sighting& sighting : in_stream | std::views::take(kSightingsOfStream)) {
      shown.push_back(Json::Object({{"partition", sighting.partition},
                                    {"offset", sighting.offset},
                                    {"fingerprint", sighting.fingerprint},
                                    {"receivedAt", sighting.received_at},
                                    {"detail", sighting.detail}}));
    }
    streams.push_back(
        Json::Object({{"stream", in_stream.front().stream}, {"count", in_stream.size()}, {"sightings", shown}}));
  }
  return streams;
}

}  // namespace

bool Tracer::Abandoned() const { return Clock::System().Steady() - asked_at_ > kAbandonedAfter; }

Answer Tracer::Ask(std::shared_ptr<const config::Config> config, const http::Request& request) {
  const Question question{.message_id = TextOf(request, "messageId"), .since = ParseRfc3339(TextOf(request, "since"))};
  if (question.message_id.empty()) return absl::InvalidArgumentError("`messageId` is empty");
  if (!question.since && request.Parameter("since"))
    return absl::InvalidArgumentError("`since` is not an RFC 3339 time");

  const std::scoped_lock lock(mutex_);
  if (question != question_ && running_) return absl::ResourceExhaustedError("another trace is under way");
  if (question != question_ || Abandoned()) result_.reset();
  if (result_) return *std::exchange(result_, std::nullopt);
  asked_at_ = Clock::System().Steady();
  if (!std::exchange(running_, true)) {
    question_ = question;
    bytes_read_ = 0;
    thread_ = std::jthread(
        [this, config = std::move(config), question](const std::stop_token& stop) { Run(stop, *config, question); });
  }
  return Json::Object({{"running", true}, {"bytesRead", bytes_read_}});
}

void Tracer::Run(const std::stop_token& stop, const config::Config& config, const Question& question) {
  const Watcher watcher = [&](std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    bytes_read_ += bytes;
    return !stop.stop_requested() && !Abandoned();
  };
  Answer result = [&]() -> Answer {
    Starts starts;
    if (question.since) {
      ASSIGN_OR_RETURN(starts, FindStarts(*Watch(log_, watcher), config, *question.since));
    }
    ASSIGN_OR_RETURN(const auto sightings, audit::Trace(*Watch(log_, watcher, starts), config, question.message_id));
    return Json::Object({{"running", false}, {"whole", starts.empty()}, {"streams", DescribeStreams(sightings)}});
  }();
  const std::scoped_lock lock(mutex_);
  if (!absl::IsCancelled(result.status())) result_ = std::move(result);
  running_ = false;
}

}  // namespace oncelog::console
