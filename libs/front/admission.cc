#include "front/admission.h"

#include <algorithm>

namespace oncelog::front {
namespace {

// Some SDKs give up after a few tries, so a longer wait carries them over a longer peak.
constexpr Duration kDeferral = 10s;

Refusal Deferred(Duration wait) {
  return {"deferred", "Events of this priority must wait for now. Send them again later.", wait};
}

}  // namespace

std::optional<Refusal> Admission::Admit(const Request& request) {
  if (request.upload.events.empty()) return std::nullopt;
  const std::optional<Refusal> refusal = Decide(request);
  if (refusal) {
    metrics::GetCounter("access_refused_events_total", "Events that access asked to come back later.",
                        {{"source", request.source.name}, {"code", std::string(refusal->code)}})
        .Increment(static_cast<double>(request.upload.events.size()));
  }
  return refusal;
}

std::optional<Refusal> Admission::Decide(const Request& request) {
  const double memory_fill = request.source.in_flight->Fill(request.body_bytes);
  const double disk_fill = DiskFill(request.source);
  if (memory_fill >= 1) return Refusal{"overloaded", "The server has too many bytes in flight."};
  if (disk_fill >= 1) {
    return Refusal{"overloaded", "Events that are not shipped yet fill access.disk_cap, or this source's share of it."};
  }
  const auto take = [&request, limit = request.source.rate_limit.get()](double ceiling) {
    return limit ? limit->Take(request.upload.events.size(), ceiling, Clock::System().Steady()) : 0us;
  };
  // While there is room for every priority, nobody need look at the names.
  const double fill = std::max(memory_fill, disk_fill);
  if (fill < kLowCeiling && take(kLowCeiling) == 0s) return std::nullopt;

  const auto priorities = request.can_retry ? policy() : nullptr;
  const double ceiling = priorities ? priorities->CeilingOf(request.upload, request.route_type) : 1;
  if (fill >= ceiling) return Deferred(kDeferral);
  const Duration wait = take(ceiling);
  if (wait == 0s) return std::nullopt;
  return ceiling < 1 ? Deferred(wait) : Refusal{"rate_limited", "The source is past its rate limit.", wait};
}

double Admission::DiskFill(const Source& source) {
  const std::uint64_t unshipped = intake_.unshipped_bytes();
  const auto fill = [&](std::uint64_t own) {
    return static_cast<double>(http::FairUse(unshipped, own)) / static_cast<double>(disk_cap_);
  };
  const bool share_matters = !source.alone && fill(unshipped) >= kLowCeiling;
  return fill(share_matters ? backlog_.HeldBy(source.name, unshipped) : 0);
}

void Admission::NoteStored(const Source& source, std::uint64_t bytes) {
  if (!source.alone) backlog_.Add(source.name, bytes);
}

}  // namespace oncelog::front
