// A request's events after parsing: each a list of members, as compact and valid JSON text.
#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

namespace oncelog::tracking {

// The member names that access acts on.
enum class Key : std::uint8_t {
  kType,
  kEvent,
  kUserId,
  kAnonymousId,
  kMessageId,
  kTimestamp,
  kOriginalTimestamp,
  kSentAt,
  kContext,
  kIntegrations,
  kTraits,
  kMetadata,
  kWriteKey,
  kSource,
  kFingerprint,
  kReceivedAt,
  kBatch,
  kIp,
  kDirect,
  kHistorical,
  kViolations,
  kOther,
};

Key KeyOf(std::string_view name);

struct Member {
  std::string_view name;  // Unescaped.
  std::string_view json;  // `"name":value`, as the client spelled it.
  std::uint32_t value_at = 0;
  Key key = Key::kOther;

  std::string_view value() const { return json.substr(value_at); }
};

// What is wrong with an event's JSON. The part at fault is kept as a string of its text.
enum class Flaw : std::uint8_t { kNone, kNotObject, kInvalidJson, kTooDeep };

// A run of the members in Upload.
struct Range {
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  std::span<const Member> In(std::span<const Member> members) const { return members.subspan(first, count); }
};

// One event, or the object around a batch.
struct Message {
  Range members;
  Range context;                // In Upload::nested.
  Range integrations;           // In Upload::nested.
  std::string_view other_json;  // Stands in for the members if it is no object.
  std::size_t sent_bytes = 0;
  Flaw flaw = Flaw::kNone;
};

struct Upload {
  std::vector<Message> events;
  Message envelope;  // Empty unless the events came as a batch.
  std::vector<Member> members;
  std::vector<Member> nested;
  std::string_view write_key;                  // From the body; empty if it has none.
  std::pmr::memory_resource* arena = nullptr;  // Holds all the text.
  bool has_escapes = false;

  // The content of a JSON string, or the digits of a number; empty for any other value.
  std::string_view Text(std::string_view value) const;
};

// The last member of each known name, which is the one that JSON readers keep.
class Index {
 public:
  explicit Index(std::span<const Member> members) {
    for (const Member& member : members) last_[static_cast<std::size_t>(member.key)] = &member;
  }

  const Member* Find(Key key) const { return last_[static_cast<std::size_t>(key)]; }
  // Empty if the member is missing or null.
  std::string_view Value(Key key) const {
    const Member* member = Find(key);
    return member == nullptr || member->value() == "null" ? std::string_view() : member->value();
  }

 private:
  std::array<const Member*, static_cast<std::size_t>(Key::kOther) + 1> last_{};
};

}  // namespace oncelog::tracking
