#include "front/gate.h"

#include <map>
#include <utility>

namespace oncelog::front {
namespace {

// A request between the parser and the disk.
struct Pending {
  std::shared_ptr<const Source> source;
  http::Budget::Lease lease;
  Gate::Done done;
  std::vector<tracking::Outcome> outcomes;
};

void Count(const Source& source, std::span<const tracking::Outcome> outcomes) {
  double accepted = 0;
  std::map<std::string_view, double> dead;
  for (const tracking::Outcome& outcome : outcomes) ++(outcome.reason.empty() ? accepted : dead[outcome.reason]);
  source.accepted.Increment(accepted);
  for (const auto& [reason, count] : dead) {
    metrics::GetCounter("access_dead_letters_total", "Events that access stored as dead letters.",
                        {{"source", source.name}, {"reason", std::string(reason)}})
        .Increment(count);
  }
}

}  // namespace

Gate::Gate(const config::Config& config, Proxies proxies, Intake& intake)
    : proxies_(std::move(proxies)),
      limits_(config.access.limits),
      budget_(std::make_shared<http::Budget>(limits_.in_flight_bytes)),
      sources_(budget_),
      intake_(intake),
      admission_(config.access.disk_cap, intake) {
  sources_.Reload(config);
}

void Gate::Store(const tracking::Upload& upload, std::shared_ptr<const Source> source, tracking::Arrival arrival,
                 Done done) {
  if (upload.events.empty()) {
    done(absl::OkStatus(), {});
    return;
  }
  arrival.source = source->name;
  http::Budget::Lease lease(source->in_flight);
  auto pending = std::make_unique<Pending>(std::move(source), std::move(lease), std::move(done));
  auto encode = [this, &upload, &arrival, &request = *pending](WallTime received_at) {
    arrival.received_at = received_at;
    absl::StatusOr<std::string> entries = tracking::Encode(upload, arrival, limits_, request.outcomes);
    if (entries.ok()) {
      // The work is done, so an overdraft refuses the next requests instead of this one.
      request.lease.Add(entries->size());
      admission_.NoteStored(*request.source, entries->size());
    }
    return entries;
  };
  intake_.Accept(encode, [pending = std::move(pending)](const absl::Status& status) {
    pending->lease.Release();
    if (status.ok()) Count(*pending->source, pending->outcomes);
    pending->done(status, pending->outcomes);
  });
}

absl::Status UnknownWriteKey() { return absl::UnauthenticatedError("The write key is missing, or no source has it."); }

}  // namespace oncelog::front
