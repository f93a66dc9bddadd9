#include "console/watched_log.h"

namespace oncelog::console {
namespace {

class WatchedReader final : public stream::Reader {
 public:
  WatchedReader(std::unique_ptr<stream::Reader> reader, const Watcher& watcher)
      : reader_(std::move(reader)), watcher_(watcher) {}

  absl::StatusOr<int> Add(const stream::Position& from) override { return reader_->Add(from); }
  stream::Offset Next(int input) const override { return reader_->Next(input); }
  absl::StatusOr<std::span<const stream::Message>> Poll(Duration wait) override {
    ASSIGN_OR_RETURN(const auto messages, reader_->Poll(wait));
    std::size_t bytes = 0;
    for (const stream::Message& message : messages) bytes += message.record.value.size();
    if (!watcher_(bytes)) return absl::CancelledError("the reading was stopped");
    return messages;
  }

 private:
  std::unique_ptr<stream::Reader> reader_;
  const Watcher& watcher_;
};

class WatchedLog final : public stream::Log {
 public:
  WatchedLog(stream::Log& log, Watcher watcher, Starts starts)
      : log_(log), watcher_(std::move(watcher)), starts_(std::move(starts)) {}

  absl::StatusOr<std::unique_ptr<stream::Reader>> OpenReader(stream::Patience patience) override {
    ASSIGN_OR_RETURN(auto reader, log_.OpenReader(patience));
    return std::make_unique<WatchedReader>(std::move(reader), watcher_);
  }

  absl::StatusOr<stream::Bounds> GetBounds(const stream::Partition& partition) override {
    ASSIGN_OR_RETURN(stream::Bounds bounds, log_.GetBounds(partition));
    if (starts_.contains(partition)) bounds.oldest = std::max(bounds.oldest, starts_.at(partition));
    return bounds;
  }

  absl::Status Ensure(std::span<const stream::Spec> specs) override { return log_.Ensure(specs); }
  absl::Status Remove(const std::string& stream) override { return log_.Remove(stream); }
  absl::StatusOr<int> CountPartitions(const std::string& stream) override { return log_.CountPartitions(stream); }
  absl::Status Trim(const stream::Partition& partition, stream::Offset before) override {
    return log_.Trim(partition, before);
  }
  absl::StatusOr<std::unique_ptr<stream::Writer>> OpenWriter(const std::string& id) override {
    return log_.OpenWriter(id);
  }
  absl::StatusOr<std::unique_ptr<stream::Membership>> Join(const std::string& group, const std::string& stream,
                                                           OnAssignment on_assignment) override {
    return log_.Join(group, stream, std::move(on_assignment));
  }

 private:
  stream::Log& log_;
  Watcher watcher_;
  Starts starts_;
};

}  // namespace

std::unique_ptr<stream::Log> Watch(stream::Log& log, Watcher watcher, Starts starts) {
  return std::make_unique<WatchedLog>(log, std::move(watcher), std::move(starts));
}

}  // namespace oncelog::console
