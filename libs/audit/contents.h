// Reads the events that the streams still hold.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "event/entry.h"
#include "stream/log.h"

namespace oncelog::audit {

// What the audit needs of a queue record or a dead letter. The views last for one visit.
struct Delivered {
  std::optional<event::Fingerprint> fingerprint;  // Empty for a record that no filter wrote.
  std::string_view source;
  std::string_view message_id;
  std::string_view detail;  // The event's name, or a dead letter's reason.
  WallTime received_at;
};

// A message's `input` is its partition. Blocks that cannot be read are passed over.
absl::Status VisitEntries(stream::Log& log, const std::string& stream,
                          const std::function<void(const stream::Message&, const event::Entry&)>& visit);
absl::Status VisitDelivered(stream::Log& log, const std::string& stream,
                            const std::function<void(const stream::Message&, const Delivered&)>& visit);

}  // namespace oncelog::audit
