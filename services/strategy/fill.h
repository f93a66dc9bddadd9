#pragma once

#include <google/protobuf/unknown_field_set.h>

#include "oncelog/v1/strategy.pb.h"
#include "strategy/subscription.h"

namespace oncelog::strategy {

// Adds events and gaps to a SubscribeResponse or a DeliverRequest that is only going to be serialized.
template <class Message>
void Fill(Message& message, const std::vector<EncodedEvent>& events, const Gaps& gaps) {
  // As unknown fields, the bytes go out as they are.
  google::protobuf::UnknownFieldSet& raw = *message.mutable_unknown_fields();
  for (const EncodedEvent& event : events)
    raw.AddLengthDelimited(Message::kEventsFieldNumber, std::string_view(*event));
  for (const auto& [reason, missed] : gaps.counts()) {
    v1::FeedGap& gap = *message.add_gaps();
    gap.set_reason(static_cast<v1::FeedGap::Reason>(reason));
    if (missed) gap.set_missed(*missed);
  }
}

}  // namespace oncelog::strategy
