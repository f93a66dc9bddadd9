#include "event/entry.h"

#include <algorithm>

#include "base/status.h"

namespace oncelog::event {
namespace {

struct Header {
  Fingerprint fingerprint;
  std::int64_t received_at_us;
  std::int64_t timestamp_us;
  std::uint32_t body_bytes;
  std::uint16_t source_bytes;
  std::uint16_t name_bytes;
  std::uint16_t user_bytes;
  std::uint16_t message_id_bytes;
  RejectedBy rejected_by;
  Origin origin;
  std::uint16_t attempt;
};
static_assert(sizeof(Header) == 48);

std::uint16_t FieldLength(std::string_view field) {
  if (field.size() > kFieldBytesMax) Die("an entry's field is too long");
  return static_cast<std::uint16_t>(field.size());
}

}  // namespace

void AppendEntry(std::string& out, const Entry& entry) {
  if (entry.body.size() > kBodyBytesMax) Die("an entry's body is too long");
  AppendFixed(out, Header{.fingerprint = entry.fingerprint,
                          .received_at_us = ToMicros(entry.received_at),
                          .timestamp_us = ToMicros(entry.timestamp),
                          .body_bytes = static_cast<std::uint32_t>(entry.body.size()),
                          .source_bytes = FieldLength(entry.source),
                          .name_bytes = FieldLength(entry.name),
                          .user_bytes = FieldLength(entry.user),
                          .message_id_bytes = FieldLength(entry.message_id),
                          .rejected_by = entry.rejected_by,
                          .origin = entry.origin,
                          .attempt = entry.attempt});
  for (const std::string_view part : {entry.source, entry.name, entry.user, entry.message_id, entry.body}) out += part;
}

bool TakeEntry(std::string_view& bytes, Entry& entry) {
  Header header{};
  if (!TakeFixed(bytes, header) || header.rejected_by > RejectedBy::kWebhook || header.body_bytes < 2 ||
      header.body_bytes > kBodyBytesMax ||
      std::max({header.source_bytes, header.name_bytes, header.user_bytes, header.message_id_bytes}) > kFieldBytesMax) {
    return false;
  }
  entry.fingerprint = header.fingerprint;
  entry.received_at = FromMicros(header.received_at_us);
  entry.timestamp = FromMicros(header.timestamp_us);
  entry.rejected_by = header.rejected_by;
  entry.origin = header.origin;
  entry.attempt = header.attempt;
  return TakeBytes(bytes, header.source_bytes, entry.source) && TakeBytes(bytes, header.name_bytes, entry.name) &&
         TakeBytes(bytes, header.user_bytes, entry.user) &&
         TakeBytes(bytes, header.message_id_bytes, entry.message_id) && TakeBytes(bytes, header.body_bytes, entry.body);
}

}  // namespace oncelog::event
