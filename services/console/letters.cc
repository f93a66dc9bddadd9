#include "console/letters.h"

#include <deque>
#include <map>
#include <ranges>
#include <tuple>

#include "event/record.h"

namespace oncelog::console {
namespace {

constexpr std::size_t kLettersShown = 100;
constexpr std::size_t kLetterBytesShown = 6 * kMiB;

// A misspelt parameter must not widen a replay to every letter.
absl::StatusOr<replay::LetterFilter> ChoiceOf(const http::Request& request) {
  replay::LetterFilter filter;
  for (const auto& [name, value] : request.Query()) {
    if (name == "flow") {
      filter.flow = value;
    } else if (name == "source") {
      filter.source = value;
    } else if (name == "reason") {
      filter.reason = value;
    } else if (name == "fingerprint" && event::FromHex(value)) {
      filter.fingerprints.push_back(value);
    } else {
      return absl::InvalidArgumentError("choose letters by `reason`, `flow`, `source` or a 32-digit `fingerprint`");
    }
  }
  return filter;
}

bool IsChosen(const replay::LetterFilter& filter, const replay::Letter& letter) {
  const auto fits = [](std::string_view wanted, std::string_view found) { return wanted.empty() || wanted == found; };
  return fits(filter.flow, letter.flow) && fits(filter.source, letter.source) && fits(filter.reason, letter.reason) &&
         (filter.fingerprints.empty() || std::ranges::contains(filter.fingerprints, event::ToHex(letter.fingerprint)));
}

}  // namespace

Answer ListLetters(stream::Log& log, const http::Request& request) {
  ASSIGN_OR_RETURN(const replay::LetterFilter choice, ChoiceOf(request));
  std::map<std::tuple<std::string, std::string, std::string>, std::uint64_t, std::less<>> counts;
  std::deque<std::string> newest;
  std::size_t bytes = 0;
  RETURN_IF_ERROR(replay::VisitOpenLetters(log, {}, [&](const replay::Letter& letter) {
    ++counts[{std::string(letter.reason), std::string(letter.flow), std::string(letter.source)}];
    if (IsChosen(choice, letter)) bytes += newest.emplace_front(letter.json).size();
    for (; newest.size() > kLettersShown || bytes > kLetterBytesShown; newest.pop_back()) bytes -= newest.back().size();
    return absl::OkStatus();
  }));

  std::vector<Json> groups;
  for (const auto& [key, count] : counts) {
    const auto& [reason, flow, source] = key;
    groups.push_back(Json::Object({{"reason", reason}, {"flow", flow}, {"source", source}, {"count", count}}));
  }
  return Json::Object({{"groups", groups}, {"letters", std::vector<Json>(newest.begin(), newest.end())}});
}

Answer Replayer::Begin(std::shared_ptr<const config::Config> config, const http::Request& request) {
  ASSIGN_OR_RETURN(replay::LetterFilter filter, ChoiceOf(request));
  const std::scoped_lock lock(mutex_);
  if (std::exchange(running_, true)) return absl::AbortedError("another replay is under way");
  progress_ = {};
  outcome_ = absl::OkStatus();
  thread_ = std::jthread([this, config = std::move(config), filter = std::move(filter)](const std::stop_token& stop) {
    const auto report = [&](const replay::Progress& progress) {
      const std::scoped_lock reporting(mutex_);
      progress_ = progress;
      return !stop.stop_requested();
    };
    const auto result = replay::ReplayLetters(log_, *config, filter, {.report = report});
    const std::scoped_lock ending(mutex_);
    progress_ = result.value_or(progress_);
    outcome_ = result.status();
    running_ = false;
  });
  return Json::Object({{"running", true}});
}

Json Replayer::Describe() {
  const std::scoped_lock lock(mutex_);
  std::vector<Json> refused;
  refused.reserve(progress_.refused.size());
  for (const auto& [why, count] : progress_.refused) refused.push_back(Json::Object({{"why", why}, {"count", count}}));
  return Json::Object(
      {{"running", running_}, {"replayed", progress_.replayed}, {"refused", refused}, {"error", outcome_.message()}});
}

}  // namespace oncelog::console
