#include "aggregate/replica.h"

#include <ranges>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace oncelog::aggregate {
namespace {

using rollup::Cell;

constexpr std::size_t kReplicaBytes = 64 * kMiB;
constexpr Duration kPollWait = 250ms;
constexpr Duration kQueryTimeMax = 60s;

std::string PlaceKey(int partition) { return rollup::KeyOf(Cell::kState, partition); }

}  // namespace

Replica::Replica(const runtime::Context& context, const config::Config& config, const config::Aggregate& aggregate,
                 Path folder)
    : context_(context),
      plan_(aggregate),
      folder_(std::move(folder)),
      streams_(topology::StreamsOfAggregate(aggregate, config.fanout)),
      worker_(context.health, topology::Results(aggregate.name), {},
              [this](stage::Worker& worker) { return Run(worker); }) {}

absl::Status Replica::Run(stage::Worker& worker) {
  for (;;) {
    RETURN_IF_ERROR(context_.log.Ensure(streams_));
    absl::Status status = copy_ ? absl::OkStatus() : Open();
    if (status.ok()) status = Follow(worker);
    // A changelog is trimmed once it has been written anew, so what is left of it is whole.
    const bool overtaken = absl::IsOutOfRange(status);
    if (overtaken) copy_->Discard();
    if (copy_->damaged() || places_.empty() || status.ok()) {
      caught_up_ = false;
      const std::scoped_lock lock(mutex_);
      copy_.reset();
    }
    if (!overtaken) return status;
  }
}

absl::Status Replica::Open() {
  const std::scoped_lock lock(mutex_);
  places_.clear();
  RETURN_IF_ERROR(copy_.emplace(folder_, 0).Open(kReplicaBytes, 0, 0));
  std::vector<Place> places(plan_.aggregate.partitions);
  for (int partition = 0; partition < std::ssize(places); ++partition) {
    ASSIGN_OR_RETURN(const std::string stored, copy_->Get(PlaceKey(partition)));
    if (std::string_view bytes = stored; !TakeFixed(bytes, places[partition])) places[partition] = {};
  }
  places_ = std::move(places);
  return absl::OkStatus();
}

absl::Status Replica::Follow(stage::Worker& worker) {
  const std::string stream = topology::Totals(topology::AggregateId(plan_.aggregate));
  ASSIGN_OR_RETURN(const auto reader, context_.log.OpenReader(stream::Patience::kSome));
  std::vector<stream::Offset> ends;
  for (int index = 0; const Place& place : places_) {
    const stream::Partition partition{.stream = stream, .index = index++};
    ASSIGN_OR_RETURN(const stream::Bounds bounds, context_.log.GetBounds(partition));
    const bool is_new = place.offset == stream::Offset::kOldest;
    if (!is_new && (place.offset < bounds.oldest || place.offset >= bounds.end)) {
      return absl::OutOfRangeError(stream + " no longer has the place to read");
    }
    // The last record is read again, which changes nothing.
    RETURN_IF_ERROR(reader->Add({.partition = partition, .next = is_new ? bounds.oldest : place.offset}).status());
    ends.push_back(bounds.end);
  }
  const auto is_read = [&](int input) { return reader->Next(input) >= ends[input]; };
  while (!worker.stop_token().stop_requested()) {
    watermark_ = std::ranges::min(places_, {}, &Place::watermark).watermark;
    if (std::ranges::all_of(std::views::iota(0, plan_.aggregate.partitions), is_read)) caught_up_ = true;
    ASSIGN_OR_RETURN(const auto messages, reader->Poll(kPollWait));
    for (const stream::Message& message : messages) RETURN_IF_ERROR(Apply(message));
    if (copy_->damaged()) return absl::UnavailableError(folder_.string() + " is damaged");
    worker.Working();
  }
  return absl::OkStatus();
}

absl::Status Replica::Apply(const stream::Message& message) {
  v1::TableRecord record;
  RETURN_IF_ERROR(block::Parse(message.record.value, record));
  Place place = places_[message.input];
  place.offset = message.offset;
  v1::TableRecord wanted;
  for (int i = 0; i < std::min(record.keys_size(), record.values_size()); ++i) {
    const std::string& key = record.keys(i);
    if (rollup::IsCell(key, Cell::kState)) {
      v1::TotalsState state;
      RETURN_IF_ERROR(block::Parse(record.values(i), state));
      if (place.life != 0 && place.life != state.life()) return absl::OutOfRangeError("the task has started afresh");
      place.life = state.life();
      place.watermark = state.watermark();
    } else if (rollup::IsCell(key, Cell::kRow) || rollup::IsCell(key, Cell::kWindow)) {
      // Each partition has a cell for a window, and lets it expire by itself.
      wanted.add_keys(rollup::IsCell(key, Cell::kRow) ? key : absl::StrCat(key, message.input));
      wanted.add_values(std::move(*record.mutable_values(i)));
    }
  }
  const bool changes_rows = !wanted.keys().empty();
  wanted.add_keys(PlaceKey(message.input));
  wanted.add_values(BytesOf(place));
  RETURN_IF_ERROR(copy_->Apply(wanted));
  places_[message.input] = place;
  if (changes_rows) ++changes_;
  return absl::OkStatus();
}

std::uint64_t Replica::epoch() const { return changes_ + block::MinuteOf(context_.clock.Now()); }

absl::StatusOr<Replica::Snapshot> Replica::Ask(const rollup::Parameters& parameters, std::size_t bytes_max) {
  ASSIGN_OR_RETURN(const rollup::Query query,
                   rollup::ParseQuery(plan_, parameters, rollup::SecondsOf(context_.clock.Now())));
  const auto check = [this, deadline = context_.clock.Steady() + kQueryTimeMax] {
    if (!caught_up_ || stopped()) {
      return absl::UnavailableError(absl::StrCat("this process has yet to load the rows of ", plan_.aggregate.name));
    }
    if (context_.clock.Steady() < deadline) return absl::OkStatus();
    return absl::OutOfRangeError("the query reads too many rows; narrow its windows, or give the first fields of `by`");
  };
  const std::shared_lock lock(mutex_);
  RETURN_IF_ERROR(check());
  Snapshot snapshot;
  if (const std::int64_t watermark = watermark_; watermark != 0) snapshot.watermark = FromMicros(watermark);
  ASSIGN_OR_RETURN(snapshot.answer, rollup::RunQuery(plan_, query, std::bind_front(&state::LocalCopy::Scan, &*copy_),
                                                     {.bytes = bytes_max, .check = check}));
  return snapshot;
}

absl::StatusOr<std::shared_ptr<Replica>> Replicas::Find(std::string_view name) const {
  const Parts all = parts();
  if (const auto found = all.find(name); found != all.end()) return found->second;
  const auto add_name = [](std::string* out, const auto& item) { *out += item.first; };
  return absl::NotFoundError(absl::StrCat("there is no aggregate ", absl::CHexEscape(name), "; there are: [",
                                          absl::StrJoin(all, ", ", add_name), "]"));
}

}  // namespace oncelog::aggregate
