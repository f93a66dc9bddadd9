#include "console/traffic.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "catalog/infer.h"
#include "console/name_list.h"
#include "event/record.h"
#include "topology/topology.h"

namespace oncelog::console {
namespace {

constexpr std::size_t kRewindBytesMax = 512 * kMiB;
constexpr Duration kRewindTime = 200ms;
constexpr std::size_t kSamplesMax = 200;
constexpr std::size_t kSamplesOfBlock = 50;
constexpr std::size_t kSampleBytesMax = 16 * kMiB;
constexpr Duration kSampleTime = 2s;

std::size_t SizeOf(const std::vector<std::string>& samples) {
  return std::ranges::fold_left(samples, 0UZ, [](std::size_t sum, const auto& sample) { return sum + sample.size(); });
}

// The record goes as a string, so that a browser does not round its 64-bit numbers.
Json DescribeEvent(std::string_view encoded) {
  event::Entry entry;
  if (!event::TakeEntry(encoded, entry)) Die("an entry that was read once cannot be read again");
  std::string record;
  entry.dead() ? event::AppendDeadLetter(record, entry, "") : event::AppendQueueRecord(record, entry);
  return Json::Object({{"name", entry.name},
                       {"source", entry.source},
                       {"user", entry.user},
                       {"messageId", entry.message_id},
                       {"receivedAt", entry.received_at},
                       {"rejected", entry.dead()},
                       {"record", record}});
}

}  // namespace

void Traffic::Take(Placed placed) {
  census_.Add(placed);
  recent_.Add(std::move(placed));
}

absl::Status Traffic::CatchUp() {
  if (!follower_) {
    ASSIGN_OR_RETURN(std::vector<stream::Position> ends, stream::StartOf(log_, topology::kIngest));
    next_.clear();
    for (stream::Position& position : ends) {
      ASSIGN_OR_RETURN(const stream::Bounds bounds, log_.GetBounds(position.partition));
      next_.push_back(position.next = bounds.end);
    }
    rewinder_.emplace(log_, next_);
    follower_.emplace(log_, std::move(ends));
  }
  return follower_->CatchUp([this](const stream::Message& message) {
    next_[message.input] = stream::Offset{std::to_underlying(message.offset) + 1};
    Take(Placed::Of(message.input, message));
    return absl::OkStatus();
  });
}

bool Traffic::CensusIsDone() const { return rewinder_->done() || rewound_bytes_ >= kRewindBytesMax; }

absl::Status Traffic::LookBack(const std::function<bool()>& enough) {
  const Clock& clock = Clock::System();
  const SteadyTime deadline = clock.Steady() + kRewindTime;
  const auto has_the_least = [&] { return recent_.full() || rewinder_->since() < clock.Now() - 1min; };
  while (!CensusIsDone() && !enough() && (clock.Steady() < deadline || !has_the_least())) {
    ASSIGN_OR_RETURN(std::vector<Placed> blocks, rewinder_->Step());
    for (Placed& placed : blocks) {
      rewound_bytes_ += placed.bytes;
      Take(std::move(placed));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<stream::Offset>> Traffic::ParseCursor(std::string_view cursor) const {
  if (cursor.empty()) return std::vector(next_.size(), stream::Offset::kOldest);
  absl::Status foreign = absl::InvalidArgumentError("`cursor` is not one that this install gave out");
  std::vector<stream::Offset> from;
  for (const std::string_view part : absl::StrSplit(cursor, '.')) {
    std::int64_t offset = 0;
    if (!absl::SimpleAtoi(part, &offset)) return foreign;
    from.push_back(stream::Offset{offset});
  }
  if (from.size() != next_.size()) return foreign;
  return from;
}

Answer Traffic::Events(const http::Request& request) {
  RETURN_IF_ERROR(CatchUp());
  ASSIGN_OR_RETURN(const std::vector<stream::Offset> from, ParseCursor(TextOf(request, "cursor")));
  const auto reaches_cursor = [&] {
    int partition = 0;
    return std::ranges::all_of(from, [&](stream::Offset offset) { return rewinder_->start(partition++) <= offset; });
  };
  RETURN_IF_ERROR(LookBack([&] { return recent_.full() || reaches_cursor(); }));
  const Recent::Page page = recent_.Pick(
      {.source = TextOf(request, "source"), .name = TextOf(request, "name"), .user = TextOf(request, "user")}, from);

  std::vector<Json> events;
  events.reserve(page.events.size());
  for (const Recent::Picked& picked : page.events) events.push_back(DescribeEvent(picked.encoded));
  const auto append = [](std::string* out, stream::Offset next) { absl::StrAppend(out, std::to_underlying(next)); };
  return Json::Object({{"events", events},
                       {"more", page.more || !(rewinder_->done() || reaches_cursor())},
                       {"cursor", absl::StrJoin(next_, ".", append)}});
}

Answer Traffic::Names(const http::Request& request) {
  RETURN_IF_ERROR(CatchUp());
  RETURN_IF_ERROR(LookBack([] { return false; }));
  ASSIGN_OR_RETURN(const auto snapshot, catalog_->Latest());
  ASSIGN_OR_RETURN(std::vector<Json::Member> answer, ListNames(*snapshot, census_.names(), request));
  answer.emplace_back("lookingBack", !CensusIsDone());
  answer.emplace_back("since", std::min(rewinder_->since(), std::optional(Clock::System().Now())));
  answer.emplace_back("overflowed", census_.overflowed());
  return Json::Object(answer);
}

absl::Status Traffic::Sample(const std::string& name, const Census::Place& place, std::vector<std::string>& samples) {
  const auto blocks =
      ReadStretch(log_, place.partition, place.offset, stream::Offset{std::to_underlying(place.offset) + 1});
  if (absl::IsOutOfRange(blocks.status()) || (blocks.ok() && blocks->empty())) return absl::OkStatus();  // Expired.
  RETURN_IF_ERROR(blocks.status());
  block::Unpacker unpacker;
  const std::size_t limit = samples.size() + kSamplesOfBlock;
  for (const v1::Frame& frame : blocks->front().block.frames()) {
    if (!std::ranges::contains(block::GroupsOf(frame), name, &block::Group::name)) continue;
    const auto items = unpacker.Unpack(frame).value_or(std::span<const block::Unpacked>());
    for (const block::Unpacked& item : items) {
      if (samples.size() == limit || SizeOf(samples) > kSampleBytesMax) return absl::OkStatus();
      if (item.entry.name == name && !item.entry.dead()) samples.emplace_back(item.entry.body);
    }
  }
  return absl::OkStatus();
}

Answer Traffic::Inferred(const http::Request& request) {
  const std::string name = TextOf(request, "name");
  RETURN_IF_ERROR(CatchUp());
  RETURN_IF_ERROR(LookBack([] { return false; }));
  std::vector<std::string> samples;
  if (const auto seen = census_.names().find(name); seen != census_.names().end()) {
    const SteadyTime deadline = Clock::System().Steady() + kSampleTime;
    for (const Census::Place& place : seen->second.places) {
      RETURN_IF_ERROR(Sample(name, place, samples));
      if (samples.size() >= kSamplesMax || Clock::System().Steady() > deadline) break;
    }
  }
  return Json::Object({{"samples", samples.size()},
                       {"schema", samples.empty() ? "" : catalog::InferSchema(name, samples)},
                       {"lookingBack", !CensusIsDone()}});
}

}  // namespace oncelog::console
