#include "stage/edges.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace oncelog::stage {
namespace {

void Depart(v1::Input& input, const v1::Upstream& upstream) {
  if (upstream.has_watermark()) input.set_watermark_of_departed(upstream.watermark());
}

std::optional<std::int64_t> WatermarkOfInput(const v1::Input& input) {
  if (static_cast<std::uint32_t>(input.upstreams_size()) < input.writers()) return std::nullopt;
  std::optional<std::int64_t> least;
  for (const v1::Upstream& upstream : input.upstreams()) {
    if (upstream.retired()) continue;
    if (!upstream.has_watermark()) return std::nullopt;
    least = std::min(least.value_or(upstream.watermark()), upstream.watermark());
  }
  if (!least && input.has_watermark_of_departed()) return input.watermark_of_departed();
  return least;
}

}  // namespace

absl::StatusOr<std::uint64_t> CountBlock(v1::Input& input, const v1::Block& block) {
  auto& upstreams = *input.mutable_upstreams();
  auto upstream = std::ranges::find(upstreams, block.writer(), &v1::Upstream::writer);
  if (block.farewell() == v1::Block::FAREWELL_BY_OPERATOR) {
    if (upstream != upstreams.end()) {
      upstream->set_retired(true);
      Depart(input, *upstream);
    }
    return 0;
  }

  const event::Tally before{.count = block.count_before(), .sum = block.sum_before()};
  if (upstream == upstreams.end()) {
    upstreams.Add()->set_writer(block.writer());
    upstream = std::prev(upstreams.end());
    upstream->set_after_gap(input.had_gap());
    if (input.joined_midway() && before.count > 0) {
      block::SetTally(*upstream, before);
      input.set_joined_at(std::max(input.joined_at(), block.written_at()));
    }
  }
  const event::Tally read = block::TallyOf(*upstream);
  if (before != read && !upstream->after_gap()) {
    return absl::DataLossError(absl::StrCat(block.writer(), " wrote ", before.count, " events to ", input.stream(), "/",
                                            input.partition(), ", but ", read.count,
                                            before.count == read.count ? " others" : "", " were there to read"));
  }

  event::Tally total = before;
  for (const v1::Frame& frame : block.frames()) total += block::TallyOfFrame(frame);
  block::SetTally(*upstream, total);
  upstream->set_after_gap(false);
  upstream->set_retired(false);
  upstream->set_partitions(block.partitions());
  if (block.has_watermark()) upstream->set_watermark(block.watermark());
  if (!input.writers_known()) input.set_writers(block.writers());
  if (input.kind() == v1::Input::KIND_REPLAYS && block.has_watermark()) input.set_heard_at(block.written_at());
  if (block.farewell() == v1::Block::FAREWELL_CLEAN) {
    Depart(input, *upstream);
    upstreams.erase(upstream);
  }
  return before.count - std::min(before.count, read.count);
}

void AcceptGap(v1::Input& input) {
  input.set_had_gap(true);
  for (v1::Upstream& upstream : *input.mutable_upstreams()) upstream.set_after_gap(true);
}

std::optional<WallTime> WatermarkOf(const google::protobuf::RepeatedPtrField<v1::Input>& inputs) {
  std::optional<WallTime> least;
  for (const v1::Input& input : inputs) {
    if (input.kind() != v1::Input::KIND_BLOCKS) continue;
    const std::optional<std::int64_t> watermark = WatermarkOfInput(input);
    if (!watermark) return std::nullopt;
    least = std::min(least.value_or(WallTime::max()), FromMicros(*watermark));
  }
  return least;
}

WallTime HeldByReplays(WallTime watermark, const google::protobuf::RepeatedPtrField<v1::Input>& inputs) {
  // A replay that was killed must not hold its flow for ever.
  constexpr Duration kReplaySilenceMax = 5min;
  WallTime least = watermark;
  for (const v1::Input& input : inputs) {
    if (input.kind() != v1::Input::KIND_REPLAYS || FromMicros(input.heard_at()) + kReplaySilenceMax < watermark)
      continue;
    for (const v1::Upstream& upstream : input.upstreams()) {
      if (upstream.has_watermark()) least = std::min(least, FromMicros(upstream.watermark()));
    }
  }
  return least;
}

}  // namespace oncelog::stage
