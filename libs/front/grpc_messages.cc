#include "front/grpc_messages.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include "oncelog/v1/ingest.pb.h"
#include "tracking/parser.h"

namespace oncelog::front {

absl::Status SendRequestView::Parse(const grpc::ByteBuffer& buffer) {
  using Wire = google::protobuf::internal::WireFormatLite;
  constexpr auto kWriteKeyTag = Wire::MakeTag(v1::SendRequest::kWriteKeyFieldNumber, Wire::WIRETYPE_LENGTH_DELIMITED);
  constexpr auto kEventTag = Wire::MakeTag(v1::SendRequest::kEventsFieldNumber, Wire::WIRETYPE_LENGTH_DELIMITED);
  const auto malformed = [] { return absl::InvalidArgumentError("The message is not a SendRequest."); };

  if (!buffer.TrySingleSlice(&bytes).ok() && !buffer.DumpToSingleSlice(&bytes).ok()) return malformed();
  const std::string_view all(reinterpret_cast<const char*>(bytes.begin()), bytes.size());
  google::protobuf::io::CodedInputStream input(bytes.begin(), static_cast<int>(bytes.size()));
  while (const std::uint32_t tag = input.ReadTag()) {
    if (tag != kWriteKeyTag && tag != kEventTag) {
      if (!Wire::SkipField(&input, tag)) return malformed();
      continue;
    }
    int size = 0;
    if (!input.ReadVarintSizeAsInt(&size) || !input.Skip(size)) return malformed();
    (tag == kEventTag ? events.emplace_back() : write_key) = all.substr(input.CurrentPosition() - size, size);
    if (events.size() > tracking::kEventsPerRequestMax) return tracking::TooManyEvents();
  }
  return input.ConsumedEntireMessage() ? absl::OkStatus() : malformed();
}

grpc::ByteBuffer SendResponseOf(std::span<const tracking::Outcome> outcomes) {
  constexpr std::size_t kKeptResultsMax = 1'000;
  thread_local v1::SendResponse reused;  // With its strings.
  v1::SendResponse large;
  v1::SendResponse& response = outcomes.size() <= kKeptResultsMax ? reused : large;
  response.Clear();
  for (const tracking::Outcome& outcome : outcomes) {
    v1::EventResult& result = *response.add_results();
    event::AppendHex(*result.mutable_fingerprint(), outcome.fingerprint);
    if (!outcome.reason.empty()) result.set_dead_letter_reason(outcome.reason);
  }
  const grpc::Slice bytes(response.SerializeAsString());
  return {&bytes, 1};
}

}  // namespace oncelog::front
