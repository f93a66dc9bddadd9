#include <algorithm>
#include <deque>

#include "absl/strings/str_cat.h"
#include "stream/embedded_chunk.h"
#include "stream/embedded_state.h"

namespace oncelog::stream::embedded {
namespace {

constexpr std::size_t kPollBytes = 2 * kMiB;

class EmbeddedReader final : public Reader {
 public:
  explicit EmbeddedReader(State& state) : state_(state) {}
  EmbeddedReader(const EmbeddedReader&) = delete;
  EmbeddedReader& operator=(const EmbeddedReader&) = delete;
  ~EmbeddedReader() override {
    const std::scoped_lock lock(state_.mutex);
    for (const Input& input : inputs_) input.source->waiters.erase(&arrived_);
  }

  absl::StatusOr<int> Add(const Position& from) override {
    const std::scoped_lock lock(state_.mutex);
    ASSIGN_OR_RETURN(auto source, state_.Find(from.partition));
    source->waiters.insert(&arrived_);
    const Offset next = from.next == Offset::kOldest ? OffsetOf(source->extent.oldest) : from.next;
    inputs_.push_back({.source = std::move(source), .next = next});
    return static_cast<int>(inputs_.size()) - 1;
  }

  absl::StatusOr<std::span<const Message>> Poll(Duration wait) override {
    chunks_.clear();
    held_.clear();
    messages_.clear();
    bytes_ = 0;
    {
      std::unique_lock lock(state_.mutex);
      arrived_.wait_for(lock, wait, [this] { return std::ranges::any_of(inputs_, HasNews); });
    }
    // Each call starts with another input, so that a busy one cannot starve the rest.
    for (std::size_t visited = 0; visited < inputs_.size() && bytes_ < kPollBytes; ++visited) {
      turn_ = (turn_ + 1) % static_cast<int>(inputs_.size());
      absl::Status status = Read(turn_);
      if (status.ok() || !messages_.empty()) continue;
      if (absl::IsDataLoss(status)) inputs_[turn_].next = OffsetOf(ChunkOf(inputs_[turn_].next) + 1);
      return status;
    }
    return messages_;
  }

  Offset Next(int input) const override { return inputs_[input].next; }
  void AllowPacked() override { packed_allowed_ = true; }

 private:
  struct Input {
    std::shared_ptr<PartitionState> source;
    Offset next;
  };

  static bool HasNews(const Input& input) {
    return input.source->removed || input.next != OffsetOf(input.source->extent.end);
  }

  static absl::Status Gone(const Input& input) {
    return absl::OutOfRangeError(absl::StrCat("cannot read ", input.source->partition.stream, "/",
                                              input.source->partition.index, ": the next records are gone"));
  }

  absl::Status Read(int number) {
    Input& input = inputs_[number];
    std::unique_lock lock(state_.mutex);
    const Extent extent = input.source->extent;
    if (input.source->removed) return absl::NotFoundError(input.source->partition.stream + " was removed");
    if (input.next < OffsetOf(extent.oldest) || input.next > OffsetOf(extent.end)) return Gone(input);
    if (input.source->spec.keep == Keep::kLatestPerKey) {
      ReadLatest(number);
      return absl::OkStatus();
    }
    lock.unlock();
    while (input.next < OffsetOf(extent.end) && bytes_ < kPollBytes) RETURN_IF_ERROR(ReadChunk(number));
    return absl::OkStatus();
  }

  void ReadLatest(int number) {
    Input& input = inputs_[number];
    for (const auto& [chunk, record] : input.source->latest) {
      if (OffsetOf(chunk) < input.next) continue;
      messages_.push_back(
          {.input = number,
           .offset = OffsetOf(chunk),
           .record = {.key = held_.emplace_back(record.key), .value = held_.emplace_back(record.value)}});
    }
    input.next = OffsetOf(input.source->extent.end);
  }

  absl::Status ReadChunk(int number) {
    Input& input = inputs_[number];
    const std::int64_t chunk = ChunkOf(input.next);
    absl::StatusOr<Bytes> stored = GetChunk(*state_.store, *input.source, chunk);
    if (absl::IsNotFound(stored.status())) return Gone(input);
    RETURN_IF_ERROR(stored.status());
    const std::string& bytes = *chunks_.emplace_back(*std::move(stored));
    std::string& plain = held_.emplace_back();
    if (packed_allowed_ && input.next == OffsetOf(chunk)) {
      messages_.push_back({.input = number, .offset = input.next, .record = {.value = bytes}, .packed = true});
    } else {
      ASSIGN_OR_RETURN(const std::vector<Record> records, UnpackChunk(bytes, plain));
      for (std::int64_t place = 0; const Record& record : records) {
        const Offset offset = OffsetOf(chunk, place++);
        if (offset >= input.next) messages_.push_back({.input = number, .offset = offset, .record = record});
      }
    }
    bytes_ += std::max(bytes.size(), plain.size());
    input.next = OffsetOf(chunk + 1);
    return absl::OkStatus();
  }

  State& state_;
  std::condition_variable arrived_;
  std::vector<Input> inputs_;
  int turn_ = 0;
  bool packed_allowed_ = false;
  std::vector<Bytes> chunks_;
  std::deque<std::string> held_;
  std::vector<Message> messages_;
  std::size_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<Reader> MakeReader(State& state) { return std::make_unique<EmbeddedReader>(state); }

}  // namespace oncelog::stream::embedded
