#include "cli/verify.h"

#include <algorithm>
#include <format>

#include "absl/strings/str_cat.h"
#include "cli/admin_client.h"
#include "cli/output.h"
#include "cli/trial.h"
#include "config/values.h"
#include "event/entry.h"
#include "post/access.h"
#include "topology/topology.h"

namespace oncelog::cli {
namespace {

constexpr std::size_t kResendEvery = 10;
constexpr std::size_t kBatchBytesMax = 100 * kKiB;
constexpr std::size_t kEventBytesMax = 512;  // No event of a trial is longer.
constexpr int kHops = 4;                     // Relay, fanout, flow and filter.

absl::StatusOr<post::Poster::Options> Destination(const config::Config& config, const VerifyOptions& options) {
  const auto source = std::ranges::find_if(config.sources, [](const auto& each) { return !each.write_keys.empty(); });
  if (source == config.sources.end()) return absl::FailedPreconditionError("verify needs a source with a write key");
  ASSIGN_OR_RETURN(post::Poster::Options to, post::ToAccess(config, options.url, options.ca_file));
  to.write_key = absl::StrCat(event::kVerifyKeyPrefix, source->write_keys.front());
  to.user_agent = "oncelog-verify/" ONCELOG_VERSION;
  to.timeout = options.timeout;
  return to;
}

// Sends the events 0, `step`, 2 * `step` and so on.
absl::Status SendEvery(std::size_t step, const Trial& trial, std::size_t events, std::size_t batch_bytes,
                       post::Poster& poster) {
  for (std::size_t number = 0; number < events;) {
    std::string body = R"({"batch":[)";
    do {
      absl::StrAppend(&body, trial.Event(number), ",");
      number += step;
    } while (number < events && body.size() + kEventBytesMax < batch_bytes);
    body.back() = ']';
    RETURN_IF_ERROR(poster.Post(body + "}"));
  }
  return absl::OkStatus();
}

// Reads until every event is in and `linger` has passed, in which a second copy would show; or until `timeout`
// passes with no new event.
absl::Status Collect(const AdminClient& client, v1::TailRequest& request, const VerifyOptions& options, Duration linger,
                     Trial& trial) {
  SteadyTime progress_at = Clock::System().Steady();
  return client.Tail(request, true, [&](std::string_view lines) {
    const std::size_t before = trial.arrived();
    trial.Observe(lines);
    if (trial.arrived() > before) progress_at = Clock::System().Steady();
    return Clock::System().Steady() - progress_at < (trial.arrived() == options.events ? linger : options.timeout);
  });
}

}  // namespace

absl::Status Verify(const config::Config& config, const VerifyOptions& options) {
  ASSIGN_OR_RETURN(post::Poster::Options destination, Destination(config, options));
  post::Poster poster(std::move(destination));
  ASSIGN_OR_RETURN(const auto client, AdminClient::Connect(config, Use::kFollow));

  // The queue's end is fixed before the first event is sent.
  v1::TailRequest request;
  request.set_flow(topology::kSystemFlow);
  request.set_stop_at_end(true);
  RETURN_IF_ERROR(client.Tail(request, true, [](std::string_view) { return true; }));
  request.set_stop_at_end(false);

  Trial trial(RandomId(), options.events);
  const std::size_t batch_bytes = std::min<std::size_t>(kBatchBytesMax, config.access.limits.body_bytes);
  // The full round comes second: once it is in, the repeats in it have been through the filter too.
  RETURN_IF_ERROR(SendEvery(kResendEvery, trial, options.events, batch_bytes, poster));
  RETURN_IF_ERROR(SendEvery(1, trial, options.events, batch_bytes, poster));
  RETURN_IF_ERROR(Collect(client, request, options, 1s + (kHops * config.commit_interval), trial));

  const Trial::Tally tally = trial.Count();
  RETURN_IF_ERROR(Print(std::format("sent {}, resent {}, arrived {}, lost {}, doubled {}, changed {}\n", options.events,
                                    (options.events + kResendEvery - 1) / kResendEvery, trial.arrived(), tally.lost,
                                    tally.doubled, tally.changed)));
  if (tally.example.empty()) return Print("every event arrived exactly once, unchanged\n");
  const std::string waited = absl::StrCat("; timed out after ", config::FormatDuration(options.timeout));
  return absl::DataLossError(absl::StrCat("verify failed: ", tally.example, tally.lost > 0 ? waited : ""));
}

}  // namespace oncelog::cli
