#include "tracking/encode.h"

#include "absl/strings/str_cat.h"
#include "event/entry.h"
#include "event/record.h"
#include "tracking/body_writer.h"
#include "tracking/facts.h"
#include "tracking/identity.h"

namespace oncelog::tracking {
namespace {

// About what an entry has beyond the client's bytes.
constexpr std::size_t kEntryExtraBytes = 192;

class Encoder {
 public:
  Encoder(const Upload& upload, const Arrival& arrival, const config::Limits& limits)
      : upload_(upload),
        arrival_(arrival),
        limits_(limits),
        envelope_(upload.envelope.members.In(upload.members)),
        batch_sent_at_(SentAt(envelope_)),
        identities_(upload, arrival.source),
        writer_(upload, arrival) {}

  // What the batch may add to each event.
  std::size_t shared_bytes() const {
    return envelope_.Value(Key::kContext).size() + envelope_.Value(Key::kIntegrations).size();
  }

  Outcome Append(std::string& out, const Message& message) {
    const Facts facts(upload_, message, arrival_.route_type);
    if (const std::optional<Rejection> rejection = Judge(facts, limits_)) return AppendDead(out, facts, *rejection);
    event::Entry entry = EntryOf(facts);
    entry.body = writer_.Delivered(facts);
    if (entry.body.size() > event::kBodyBytesMax) {
      const std::string detail = absl::StrCat("With its context the event has over ", event::kBodyBytesMax, " bytes.");
      return AppendDead(out, facts, {"too_large", detail});
    }
    entry.fingerprint = identities_.OfEvent(facts);
    const bool is_history = writer_.ContextValue(facts, Key::kHistorical) == "true";
    entry.timestamp = Timestamp(facts, is_history);
    if (is_history) entry.origin = event::Origin::kHistory;
    event::AppendEntry(out, entry);
    return {.fingerprint = entry.fingerprint};
  }

 private:
  Outcome AppendDead(std::string& out, const Facts& facts, const Rejection& rejection) {
    const std::string body = event::DeadLetterBody(rejection.reason, rejection.detail, writer_.Original(facts));
    event::Entry entry = EntryOf(facts);
    entry.fingerprint = identities_.OfDeadLetter(facts);
    entry.rejected_by = event::RejectedBy::kAccess;
    entry.body = body;
    event::AppendEntry(out, entry);
    return {.fingerprint = entry.fingerprint, .reason = rejection.reason};
  }

  event::Entry EntryOf(const Facts& facts) const {
    return {.received_at = arrival_.received_at,
            .timestamp = arrival_.received_at,
            .source = arrival_.source,
            .name = event::IfItFits(facts.name),
            .user = event::IfItFits(facts.user),
            .message_id = event::IfItFits(facts.message_id)};
  }

  std::optional<ClientTime> SentAt(const Index& index) const {
    return ParseTime(upload_.Text(index.Value(Key::kSentAt)));
  }

  WallTime Timestamp(const Facts& facts, bool is_history) const {
    if (!facts.time) return arrival_.received_at;
    if (facts.time_is_final || is_history) return facts.time->time;
    const std::optional<ClientTime> sent_at = batch_sent_at_ ? batch_sent_at_ : SentAt(facts.index);
    return sent_at ? CorrectTime(facts.time->time, sent_at->time, arrival_.received_at) : facts.time->time;
  }

  const Upload& upload_;
  const Arrival& arrival_;
  const config::Limits& limits_;
  const Index envelope_;
  const std::optional<ClientTime> batch_sent_at_;
  Identities identities_;
  BodyWriter writer_;
};

absl::Status GrowsTooMuch(std::size_t bytes_max) {
  return absl::OutOfRangeError(absl::StrCat("With the batch's context and their headers, the events would take over ",
                                            bytes_max, " bytes. Send smaller batches."));
}

}  // namespace

absl::StatusOr<std::string> Encode(const Upload& upload, const Arrival& arrival, const config::Limits& limits,
                                   std::vector<Outcome>& outcomes) {
  const std::size_t bytes_max = std::max<std::size_t>(4 * limits.body_bytes, kMiB);
  Encoder encoder(upload, arrival, limits);
  if (encoder.shared_bytes() * upload.events.size() > bytes_max) return GrowsTooMuch(bytes_max);

  std::size_t expected_bytes = 0;
  for (const Message& message : upload.events) expected_bytes += message.sent_bytes;
  expected_bytes += upload.events.size() * (kEntryExtraBytes + encoder.shared_bytes());
  std::string entries;
  entries.reserve(std::min(expected_bytes, bytes_max));
  outcomes.reserve(outcomes.size() + upload.events.size());
  for (const Message& message : upload.events) {
    outcomes.push_back(encoder.Append(entries, message));
    if (entries.size() > bytes_max) return GrowsTooMuch(bytes_max);
  }
  return entries;
}

}  // namespace oncelog::tracking
