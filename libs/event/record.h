// The JSON that users read: queue records and dead letters.
#pragma once

#include <string>
#include <string_view>

#include "event/entry.h"

namespace oncelog::event {

// Appends the queue record of `entry`, which is not a dead letter.
void AppendQueueRecord(std::string& out, const Entry& entry);

// The body of a dead letter's entry: `reason` (a fixed word such as `too_large`), `detail` (a sentence) and `event`,
// the one-line JSON value `event_json`. If that is too big for a record, `event` is a string with its start, and
// `cut` is true.
std::string DeadLetterBody(std::string_view reason, std::string_view detail, std::string_view event_json);

// Turns the event `entry` into a dead letter of `stage`. Its body is then in `buffer`, which may have held the old one.
void Reject(Entry& entry, RejectedBy stage, std::string_view reason, std::string_view detail, std::string& buffer);

std::string_view StageName(RejectedBy stage);

// Appends the dead letter `entry` as users read it. `flow` is empty for one that access rejected.
void AppendDeadLetter(std::string& out, const Entry& entry, std::string_view flow);

}  // namespace oncelog::event
