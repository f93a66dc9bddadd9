#include "stream/shared_tail.h"

#include <algorithm>
#include <thread>

#include "base/sleep.h"
#include "stream/tail_buffer.h"

namespace oncelog::stream {
namespace {

constexpr Duration kFetchTurn = 100ms;
constexpr Duration kKeptFor = 30s;
constexpr Duration kUnwantedFor = 1min;  // Longer than a task takes to restart, which should not disturb the rest.

class FetchingTail final : public SharedTail {
 public:
  explicit FetchingTail(Log& log) : log_(log) {}

  void KeepAtMost(std::size_t bytes) override {
    const std::scoped_lock lock(buffer_.mutex);
    buffer_.bytes_max = bytes;
  }

  std::unique_ptr<Reader> OpenReader() override { return MakeTailReader(log_, buffer_); }

 private:
  using Feed = TailBuffer::Feed;

  void KeepFetching(const std::stop_token& stop) {
    while (AwaitWork(stop)) {
      // Each reader then meets the error itself, if it is in one of its own partitions.
      if (!FollowFeeds().ok() || !Fetch().ok()) DropFeeds();
      if (!reader_) Sleep(kFetchTurn, stop);
    }
  }

  bool AwaitWork(const std::stop_token& stop) {
    std::unique_lock lock(buffer_.mutex);
    DropOld();
    buffer_.changed.wait(lock, stop, [this] { return !buffer_.feeds.empty() || !buffer_.records.empty(); });
    return !stop.stop_requested();
  }

  absl::Status FollowFeeds() {
    // A reader cannot leave one partition, so another goes on with the rest.
    if (DropUnwanted()) Disconnect();
    std::vector<Position> added;
    {
      const std::scoped_lock lock(buffer_.mutex);
      for (const auto& [partition, feed] : buffer_.feeds) {
        if (std::ranges::contains(followed_, feed)) continue;
        followed_.push_back(feed);
        added.push_back({.partition = partition, .next = feed->end});
      }
    }
    if (!reader_ && !added.empty()) {
      ASSIGN_OR_RETURN(reader_, log_.OpenReader(Patience::kMuch));
    }
    for (const Position& position : added) RETURN_IF_ERROR(reader_->Add(position).status());
    return absl::OkStatus();
  }

  absl::Status Fetch() {
    if (!reader_) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::span<const Message> messages, reader_->Poll(kFetchTurn));
    std::vector<std::shared_ptr<const TailBuffer::Kept>> fetched;
    for (const Message& message : messages) {
      fetched.push_back(
          std::make_shared<TailBuffer::Kept>(followed_[message.input], message.offset, std::string(message.record.key),
                                             std::string(message.record.value), Clock::System().Steady()));
      bytes_ += fetched.back()->bytes();
    }
    const std::scoped_lock lock(buffer_.mutex);
    std::ranges::move(fetched, std::back_inserter(buffer_.records));
    for (int input = 0; const std::shared_ptr<Feed>& feed : followed_) feed->end = reader_->Next(input++);
    if (!messages.empty()) buffer_.changed.notify_all();
    return absl::OkStatus();
  }

  // Needs the buffer's mutex.
  void DropOld() {
    const SteadyTime oldest = Clock::System().Steady() - kKeptFor;
    for (; !buffer_.records.empty(); buffer_.records.pop_front(), ++buffer_.records_dropped) {
      const TailBuffer::Kept& record = *buffer_.records.front();
      if (bytes_ <= buffer_.bytes_max && record.fetched_at >= oldest) return;
      bytes_ -= record.bytes();
      record.feed->begin = Offset{std::to_underlying(record.offset) + 1};
    }
  }

  bool DropUnwanted() {
    const SteadyTime oldest = Clock::System().Steady() - kUnwantedFor;
    const std::scoped_lock lock(buffer_.mutex);
    for (const auto& [partition, feed] : buffer_.feeds) feed->dropped = feed->wanted_at < oldest;
    return std::erase_if(buffer_.feeds, [](const auto& item) { return item.second->dropped; }) > 0;
  }

  void Disconnect() {
    reader_.reset();
    followed_.clear();
  }

  void DropFeeds() {
    Disconnect();
    const std::scoped_lock lock(buffer_.mutex);
    for (const auto& [partition, feed] : std::exchange(buffer_.feeds, {})) feed->dropped = true;
    buffer_.changed.notify_all();
  }

  Log& log_;
  TailBuffer buffer_;

  // For the fetching thread only.
  std::unique_ptr<Reader> reader_;
  std::vector<std::shared_ptr<Feed>> followed_;  // By the reader's number.
  std::size_t bytes_ = 0;

  std::jthread fetcher_{[this](const std::stop_token& stop) { KeepFetching(stop); }};
};

}  // namespace

std::unique_ptr<SharedTail> SharedTail::Start(Log& log) { return std::make_unique<FetchingTail>(log); }

}  // namespace oncelog::stream
