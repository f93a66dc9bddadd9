#include "tracking/identity.h"

#include <xxhash.h>

#include <atomic>

#include "base/bytes.h"

namespace oncelog::tracking {
namespace {

void AppendFields(std::string& input, std::initializer_list<std::string_view> fields) {
  for (const std::string_view field : fields) {
    AppendFixed(input, static_cast<std::uint32_t>(field.size()));
    input += field;
  }
}

event::Fingerprint Digest(std::string_view input) {
  const XXH128_hash_t hash = XXH3_128bits(input.data(), input.size());
  return {.high = hash.high64, .low = hash.low64};
}

// Members that may differ between two tries to send one event.
bool IsTransport(Key key) { return key == Key::kSentAt || key == Key::kWriteKey || key == Key::kMetadata; }

}  // namespace

event::Fingerprint Identities::OfEvent(const Facts& facts) {
  if (facts.message_id.empty()) return WithoutId("content", facts);
  return Hash({"id", source_, facts.message_id, facts.user, facts.name});
}

// By content even with an id: what is wrong with it may be the very user or name that would tell it from another.
event::Fingerprint Identities::OfDeadLetter(const Facts& facts) {
  if (facts.message_id.empty()) return WithoutId("dead", facts);
  // A report's content may differ for the same input, as when its file has been renamed.
  return facts.type == kUnreadable ? Hash({kUnreadable, source_, facts.message_id}) : OfContent("dead", facts);
}

event::Fingerprint Identities::WithoutId(std::string_view rule, const Facts& facts) {
  if (facts.user.empty() || !facts.time || !facts.time->has_fraction) return Fresh();
  const event::Fingerprint content = OfContent(rule, facts);
  const std::uint64_t rank = equal_so_far_[{content.high, content.low}]++;
  return Hash({"rank", BytesOf(content), BytesOf(rank)});
}

event::Fingerprint Identities::OfContent(std::string_view rule, const Facts& facts) {
  if (!shared_) {
    const Index envelope(upload_.envelope.members.In(upload_.members));
    shared_ = Hash({envelope.Value(Key::kContext), envelope.Value(Key::kIntegrations)});
  }
  input_.clear();
  AppendFields(input_, {rule, source_, facts.type, BytesOf(*shared_)});
  for (const Member& member : facts.members) {
    if (!IsTransport(member.key)) AppendFields(input_, {member.name, member.value()});
  }
  return Digest(input_);
}

event::Fingerprint Identities::Fresh() {
  static const event::Fingerprint process{.high = RandomId(), .low = RandomId()};
  static std::atomic<std::uint64_t> made = 0;
  return Hash({"fresh", BytesOf(process), BytesOf(made.fetch_add(1, std::memory_order_relaxed))});
}

event::Fingerprint Identities::Hash(std::initializer_list<std::string_view> fields) {
  input_.clear();
  AppendFields(input_, fields);
  return Digest(input_);
}

}  // namespace oncelog::tracking
