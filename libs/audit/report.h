#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/clock.h"

namespace oncelog::audit {

// What became of the accepted events, for one flow. Each term is counted or measured on its own.
struct Balance {
  std::string flow;
  std::int64_t accepted = 0;
  std::int64_t replayed = 0;
  std::int64_t delivered = 0;
  std::int64_t duplicates = 0;
  std::int64_t not_selected = 0;
  std::int64_t before_start = 0;
  std::int64_t dropped = 0;
  std::int64_t dead_letters = 0;
  std::int64_t in_flight = 0;

  // Above zero, events are lost; below, doubled.
  std::int64_t unexplained() const {
    return accepted + replayed - delivered - duplicates - not_selected - before_start - dropped - dead_letters -
           in_flight;
  }

  std::vector<std::pair<std::string_view, std::int64_t>> Terms() const {
    return {{"accepted", accepted},     {"replayed", replayed},         {"delivered", delivered},
            {"duplicates", duplicates}, {"not_selected", not_selected}, {"before_start", before_start},
            {"dropped", dropped},       {"dead_letters", dead_letters}, {"in_flight", in_flight}};
  }
};

struct Mismatch {
  std::string stage;  // `access`, `fanout`, `flow`, `filter` or `queue`.
  std::string flow;   // Empty before the flows part.
  std::string source;
  WallTime minute;
  std::string detail;
};

// Found by a deep audit.
struct StrayEvent {
  std::string flow;
  std::string problem;  // `missing`, `doubled` or `foreign`.
  std::string fingerprint;
  std::string message_id;
};

struct Report {
  WallTime from;  // It covers the events received since.
  std::vector<Balance> flows;
  std::vector<Mismatch> mismatches;
  std::vector<std::string> incomplete;  // Why events may exist that it cannot see.
  std::vector<StrayEvent> events;
};

// One place where a traced event lies.
struct Sighting {
  std::string stream;
  int partition = 0;
  std::int64_t offset = 0;
  std::string fingerprint;
  WallTime received_at;
  std::string detail;  // The event's name, or a dead letter's reason.
};

}  // namespace oncelog::audit
