// The fingerprint rule, as docs/api.md states it. Stored fingerprints outlive releases: it must never change.
#pragma once

#include <string>

#include "absl/container/flat_hash_map.h"
#include "event/fingerprint.h"
#include "tracking/facts.h"

namespace oncelog::tracking {

// Fingerprints the events of one request, in their order.
class Identities {
 public:
  Identities(const Upload& upload, std::string_view source) : upload_(upload), source_(source) {}

  event::Fingerprint OfEvent(const Facts& facts);
  event::Fingerprint OfDeadLetter(const Facts& facts);

 private:
  event::Fingerprint WithoutId(std::string_view rule, const Facts& facts);
  event::Fingerprint OfContent(std::string_view rule, const Facts& facts);
  event::Fingerprint Fresh();
  event::Fingerprint Hash(std::initializer_list<std::string_view> fields);

  const Upload& upload_;
  std::string_view source_;
  std::optional<event::Fingerprint> shared_;  // Of what the batch merges into each event.
  absl::flat_hash_map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> equal_so_far_;
  std::string input_;
};

}  // namespace oncelog::tracking
