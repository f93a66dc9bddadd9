// An event as it travels inside the pipeline: a small header, and its JSON as opaque bytes. Layout: docs/formats.md.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/clock.h"
#include "event/fingerprint.h"

namespace oncelog::event {

// What the formats can hold. Access refuses or cuts anything longer.
constexpr std::size_t kBodyBytesMax = 4 * kMiB;
constexpr std::size_t kFieldBytesMax = 4 * kKiB;  // Each of source, name, user and message id.

inline std::string_view IfItFits(std::string_view field) { return field.size() <= kFieldBytesMax ? field : ""; }

// The source of `oncelog verify`. No user's flow selects it.
constexpr std::string_view kVerifySource = "_verify";
// Put before any valid write key, it sends the request's events to kVerifySource.
constexpr std::string_view kVerifyKeyPrefix = "oncelog-verify-";

// The stage that made an entry a dead letter.
enum class RejectedBy : std::uint8_t { kNobody = 0, kAccess = 1, kFlow = 2, kFilter = 3, kJoin = 4, kWebhook = 5 };

// Whether an event is happening now. History is delivered like any other, but stays out of the strategy feed.
enum class Origin : std::uint8_t {
  kLive = 0,
  kHistory = 1,
  kReplayToJoin = 2,  // It has been through the steps before its flow's join.
};

// The views point into bytes that the caller owns, and hold UTF-8.
struct Entry {
  Fingerprint fingerprint;
  WallTime received_at;
  WallTime timestamp;
  RejectedBy rejected_by = RejectedBy::kNobody;
  Origin origin = Origin::kLive;
  std::uint16_t attempt = 0;  // How often it has been replayed as a dead letter.
  std::string_view source;
  std::string_view name;        // `event` of a track call, or `$page` and the like. A dead letter may have none.
  std::string_view user;        // `userId`, else `anonymousId`.
  std::string_view message_id;  // Empty if the client sent none.
  // A JSON object on one line, from `{` to `}`, with at least one member. For an event: all members of its queue
  // record except `fingerprint`, `source`, `receivedAt` and `timestamp`. For a dead letter: see DeadLetterBody.
  std::string_view body;

  bool dead() const { return rejected_by != RejectedBy::kNobody; }
};

void AppendEntry(std::string& out, const Entry& entry);

// Reads one entry from the front of `bytes` and moves past it. False if the bytes are not a whole entry.
[[nodiscard]] bool TakeEntry(std::string_view& bytes, Entry& entry);

}  // namespace oncelog::event
