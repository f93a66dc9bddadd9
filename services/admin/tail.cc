#include "admin/tail.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "config/rules.h"
#include "stream/embedded_chunk.h"
#include "topology/topology.h"

namespace oncelog::admin {
namespace {

using stream::Offset;

// Also how long a server that is stopping waits for an idle call.
constexpr Duration kPollWait = 250ms;
constexpr Duration kExtendEvery = 2s;

absl::StatusOr<std::string> StreamOf(const v1::TailRequest& request) {
  if (request.vip() ? request.dead() || !request.flow().empty() : !request.user().empty()) {
    return absl::InvalidArgumentError("`vip` goes with neither `flow` nor `dead`, and `user` only with `vip`");
  }
  if (request.vip()) return topology::kVip;
  const bool nameless = request.dead() && request.flow().empty();
  if (!nameless && request.flow() != topology::kSystemFlow) {
    RETURN_IF_ERROR(While("not a flow's name; expected", config::CheckFlowName(request.flow())));
  }
  return request.dead() ? topology::kDead : topology::Queue(request.flow());
}

// Adds the partitions that `cursor` lacks: all of them at first, later those that the stream has gained.
absl::Status Extend(stream::Log& log, const std::string& stream, bool from_start, v1::TailCursor& cursor) {
  ASSIGN_OR_RETURN(const int partitions, log.CountPartitions(stream));
  if (cursor.next_size() > partitions || cursor.next_size() != cursor.end_size()) {
    return absl::FailedPreconditionError(
        absl::StrCat("the cursor does not fit ", stream, ", which has ", partitions, " partitions"));
  }
  for (int index = cursor.next_size(); index < partitions; ++index) {
    ASSIGN_OR_RETURN(const stream::Bounds bounds, log.GetBounds({.stream = stream, .index = index}));
    cursor.add_next(std::to_underlying(from_start ? bounds.oldest : bounds.end));
    cursor.add_end(std::to_underlying(bounds.end));
  }
  return absl::OkStatus();
}

bool AtEnd(const v1::TailCursor& cursor) {
  return std::ranges::equal(cursor.next(), cursor.end(), std::greater_equal());
}

bool WantsAll(const v1::TailRequest& request) {
  return request.user().empty() && (!request.dead() || request.flow().empty());
}

// A dead letter's key is its flow; it is empty if access rejected the event, which then is missing from every flow.
bool Wanted(const v1::TailRequest& request, const stream::Record& record) {
  if (WantsAll(request)) return true;
  return request.dead() ? record.key.empty() || record.key == request.flow() : record.key == request.user();
}

absl::Status Fill(stream::Reader& reader, const v1::TailRequest& request, v1::TailBatch& batch) {
  ASSIGN_OR_RETURN(const auto messages, reader.Poll(kPollWait));
  std::string& lines = *batch.mutable_lines();
  lines.clear();
  batch.clear_chunks();
  for (const stream::Message& message : messages) {
    if (message.packed) {
      batch.add_chunks(message.record.value);
    } else if (Wanted(request, message.record)) {
      lines.append(message.record.value).push_back('\n');
    }
  }
  for (int input = 0; input < batch.cursor().next_size(); ++input) {
    batch.mutable_cursor()->set_next(input, std::to_underlying(reader.Next(input)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Tail(stream::Log& log, const v1::TailRequest& request,
                  const std::function<bool(const v1::TailBatch&)>& send) {
  ASSIGN_OR_RETURN(const std::string stream, StreamOf(request));
  v1::TailBatch batch;
  v1::TailCursor& cursor = *batch.mutable_cursor() = request.resume();
  RETURN_IF_ERROR(Extend(log, stream, request.from_start() || request.has_resume(), cursor));
  ASSIGN_OR_RETURN(const auto reader, log.OpenReader(stream::Patience::kSome));
  if (WantsAll(request) && request.chunk_format() == stream::embedded::kChunkFormat) reader->AllowPacked();
  SteadyTime extended_at = Clock::System().Steady();
  for (int inputs = 0; send(batch);) {
    if (request.stop_at_end() && AtEnd(cursor)) return absl::OkStatus();
    if (const SteadyTime now = Clock::System().Steady(); now - extended_at > kExtendEvery) {
      RETURN_IF_ERROR(Extend(log, stream, true, cursor));
      extended_at = now;
    }
    for (; inputs < cursor.next_size(); ++inputs) {
      const stream::Partition partition = {.stream = stream, .index = inputs};
      RETURN_IF_ERROR(reader->Add({.partition = partition, .next = Offset{cursor.next(inputs)}}).status());
    }
    RETURN_IF_ERROR(Fill(*reader, request, batch));
  }
  return absl::CancelledError("the call was cancelled");
}

}  // namespace oncelog::admin
