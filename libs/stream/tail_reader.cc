#include <algorithm>

#include "stream/tail_buffer.h"

namespace oncelog::stream {
namespace {

constexpr std::size_t kSharedPollBytes = 2 * kMiB;
constexpr Duration kFeedRetry = 5s;

// Takes all its inputs from the buffer, or none.
class TailReader final : public Reader {
 public:
  TailReader(Log& log, TailBuffer& buffer) : log_(log), buffer_(buffer) {}

  absl::StatusOr<int> Add(const Position& from) override {
    if (own_) RETURN_IF_ERROR(own_->Add(from).status());
    inputs_.push_back({.position = from});
    looked_at_ = 0;
    feeds_due_ = {};
    return static_cast<int>(inputs_.size()) - 1;
  }

  absl::StatusOr<std::span<const Message>> Poll(Duration wait) override {
    held_.clear();
    messages_.clear();
    FindFeeds();
    if (TakeShared(wait)) {
      own_.reset();
      return messages_;
    }
    if (!own_) RETURN_IF_ERROR(OpenOwn());
    const auto messages = own_->Poll(wait);
    for (int number = 0; Input& input : inputs_) input.position.next = own_->Next(number++);
    return messages;
  }

  Offset Next(int input) const override { return inputs_[input].position.next; }

 private:
  using Feed = TailBuffer::Feed;

  struct Input {
    Position position;
    std::shared_ptr<Feed> feed;
  };

  absl::Status OpenOwn() {
    ASSIGN_OR_RETURN(auto reader, log_.OpenReader(Patience::kMuch));
    for (const Input& input : inputs_) RETURN_IF_ERROR(reader->Add(input.position).status());
    own_ = std::move(reader);
    return absl::OkStatus();
  }

  void FindFeeds() {
    const SteadyTime now = Clock::System().Steady();
    if (now < feeds_due_) return;
    feeds_due_ = now + kFeedRetry;
    // After one failure the rest would only wait for the same broker.
    bool found = true;
    for (Input& input : inputs_) {
      input.feed = found ? FeedOf(input.position.partition) : nullptr;
      found = input.feed != nullptr;
    }
  }

  // A new feed begins at the partition's end, so that no reader's backlog delays another.
  std::shared_ptr<Feed> FeedOf(const Partition& partition) {
    std::unique_lock lock(buffer_.mutex);
    if (buffer_.bytes_max == 0) return nullptr;
    if (!buffer_.feeds.contains(partition)) {
      lock.unlock();
      const absl::StatusOr<Bounds> bounds = log_.GetBounds(partition);
      if (!bounds.ok()) return nullptr;
      lock.lock();
      buffer_.feeds.try_emplace(partition, std::make_shared<Feed>(bounds->end, bounds->end));
      buffer_.changed.notify_all();
    }
    const std::shared_ptr<Feed>& feed = buffer_.feeds[partition];
    feed->wanted_at = Clock::System().Steady();
    return feed;
  }

  // Needs the buffer's mutex.
  bool IsCovered() const {
    return std::ranges::all_of(inputs_, [](const Input& in) { return in.feed && in.feed->Covers(in.position.next); });
  }

  // False if the buffer does not have all that comes next.
  bool TakeShared(Duration wait) {
    const SteadyTime deadline = Clock::System().Steady() + wait;
    std::unique_lock lock(buffer_.mutex);
    for (bool may_wait = true; IsCovered();) {
      TakeRecords();
      if (!messages_.empty() || !may_wait) return true;
      may_wait = buffer_.changed.wait_until(lock, deadline) == std::cv_status::no_timeout;
    }
    looked_at_ = 0;
    return false;
  }

  void TakeRecords() {
    looked_at_ = std::max(looked_at_, buffer_.records_dropped);
    for (std::size_t bytes = 0; looked_at_ - buffer_.records_dropped < buffer_.records.size(); ++looked_at_) {
      if (bytes >= kSharedPollBytes) return;
      const auto& record = buffer_.records[looked_at_ - buffer_.records_dropped];
      const auto input = std::ranges::find(inputs_, record->feed, &Input::feed);
      if (input == inputs_.end() || record->offset < input->position.next) continue;
      input->position.next = Offset{std::to_underlying(record->offset) + 1};
      messages_.push_back({.input = static_cast<int>(input - inputs_.begin()),
                           .offset = record->offset,
                           .record = {.key = record->key, .value = record->value}});
      bytes += held_.emplace_back(record)->bytes();
    }
    for (Input& input : inputs_) input.position.next = input.feed->end;
  }

  Log& log_;
  TailBuffer& buffer_;
  std::vector<Input> inputs_;
  std::unique_ptr<Reader> own_;
  SteadyTime feeds_due_;
  std::uint64_t looked_at_ = 0;  // So many of all the records that the buffer has ever had.
  std::vector<std::shared_ptr<const TailBuffer::Kept>> held_;
  std::vector<Message> messages_;
};

}  // namespace

std::unique_ptr<Reader> MakeTailReader(Log& log, TailBuffer& buffer) {
  return std::make_unique<TailReader>(log, buffer);
}

}  // namespace oncelog::stream
