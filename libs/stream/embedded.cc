#include "stream/embedded.h"

#include <algorithm>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/logging.h"
#include "base/sleep.h"
#include "stream/embedded_chunk.h"
#include "stream/embedded_committer.h"
#include "stream/embedded_expiry.h"

namespace oncelog::stream {
namespace embedded {
namespace {

class EmbeddedWriter final : public Writer {
 public:
  EmbeddedWriter(Committer& committer, std::string id, std::uint64_t epoch)
      : committer_(committer), id_(std::move(id)), epoch_(epoch) {}

  absl::Status Commit(const Batch& batch) override { return committer_.Commit(id_, epoch_, batch); }

 private:
  Committer& committer_;
  std::string id_;
  std::uint64_t epoch_;
};

class EmbeddedLog final : public Log {
 public:
  explicit EmbeddedLog(std::unique_ptr<State> state) : state_(std::move(state)), committer_(*state_) {
    if (!state_->options.read_only) expiry_ = std::jthread([this](const std::stop_token& stop) { KeepExpiring(stop); });
  }

  absl::Status Ensure(std::span<const Spec> specs) override {
    const std::scoped_lock turn(state_->write_mutex);
    std::vector<Change> changes;
    std::vector<Spec> missing;
    for (const Spec& spec : specs) {
      const auto first = state_->Find({.stream = spec.name});
      if (!first.ok() || (spec.may_grow && (*first)->spec.partitions < spec.partitions)) {
        missing.push_back(spec);
        changes.push_back(PutStream(spec));
      } else if (const Spec& found = (*first)->spec; found.partitions != spec.partitions) {
        return absl::FailedPreconditionError(absl::StrCat("stream ", spec.name, " has ", found.partitions,
                                                          " partitions, but the configuration needs ",
                                                          spec.partitions));
      } else if (found.keep != spec.keep) {
        return absl::FailedPreconditionError(absl::StrCat("stream ", spec.name, " keeps its records in another way"));
      }
    }
    if (missing.empty()) return absl::OkStatus();
    RETURN_IF_ERROR(state_->Write(changes));
    const std::scoped_lock lock(state_->mutex);
    for (const Spec& spec : missing) state_->AddStream(spec);
    return absl::OkStatus();
  }

  absl::Status Remove(const std::string& stream) override {
    // A long stream would hold up every commit if it went in one step.
    ASSIGN_OR_RETURN(const int count, CountPartitions(stream));
    for (Partition partition{.stream = stream}; partition.index < count; ++partition.index) {
      ASSIGN_OR_RETURN(const Bounds bounds, GetBounds(partition));
      RETURN_IF_ERROR(Trim(partition, bounds.end));
    }
    ASSIGN_OR_RETURN(const std::vector<Change> changes, Unlist(stream));
    return state_->store->Reclaim(changes);
  }

  absl::StatusOr<int> CountPartitions(const std::string& stream) override {
    const std::scoped_lock lock(state_->mutex);
    ASSIGN_OR_RETURN(const auto first, state_->Find({.stream = stream}));
    return first->spec.partitions;
  }

  absl::StatusOr<Bounds> GetBounds(const Partition& partition) override {
    const std::scoped_lock lock(state_->mutex);
    ASSIGN_OR_RETURN(const auto found, state_->Find(partition));
    return Bounds{.oldest = OffsetOf(found->extent.oldest), .end = OffsetOf(found->extent.end)};
  }

  absl::Status Trim(const Partition& partition, Offset before) override {
    ASSIGN_OR_RETURN(const auto found, Find(partition));
    return TrimChunks(*state_, {{.partition = found, .first_to_keep = ChunkOf(before)}});
  }

  absl::StatusOr<std::unique_ptr<Writer>> OpenWriter(const std::string& id) override {
    const std::scoped_lock turn(state_->write_mutex);
    return std::make_unique<EmbeddedWriter>(committer_, id, ++state_->epochs[id]);
  }

  absl::StatusOr<std::unique_ptr<Reader>> OpenReader(Patience /*patience*/) override { return MakeReader(*state_); }

  // One process has the log open, so it owns everything.
  absl::StatusOr<std::unique_ptr<Membership>> Join(const std::string& /*group*/, const std::string& stream,
                                                   OnAssignment on_assignment) override {
    ASSIGN_OR_RETURN(const int count, CountPartitions(stream));
    std::set<int> all;
    for (int index = 0; index < count; ++index) all.insert(index);
    on_assignment(all);
    return std::make_unique<Membership>();
  }

 private:
  absl::StatusOr<std::shared_ptr<PartitionState>> Find(const Partition& partition) {
    const std::scoped_lock lock(state_->mutex);
    return state_->Find(partition);
  }

  absl::StatusOr<std::vector<Change>> Unlist(const std::string& stream) {
    const std::scoped_lock turn(state_->write_mutex);
    ASSIGN_OR_RETURN(const int count, CountPartitions(stream));
    std::vector<Change> changes = {DeleteStreamMeta(stream)};
    for (int index = 0; index < count; ++index) {
      const PartitionState& partition = *state_->partitions.at({.stream = stream, .index = index});
      changes.push_back(DeleteChunks(partition, 0, partition.extent.end + 1));
    }
    RETURN_IF_ERROR(state_->Write(changes));
    const std::scoped_lock lock(state_->mutex);
    for (int index = 0; index < count; ++index) {
      const auto node = state_->partitions.extract({.stream = stream, .index = index});
      node.mapped()->removed = true;
      for (std::condition_variable* waiter : node.mapped()->waiters) waiter->notify_one();
    }
    return changes;
  }

  void KeepExpiring(const std::stop_token& stop) {
    while (Sleep(std::clamp<Duration>(state_->options.retention / 8, 50ms, 10min), stop)) {
      if (const absl::Status status = ExpireChunks(*state_); !status.ok()) {
        logging::Warn("cannot free expired records", {{"error", status.message()}});
      }
    }
  }

  std::unique_ptr<State> state_;
  Committer committer_;
  std::jthread expiry_;
};

}  // namespace
}  // namespace embedded

absl::StatusOr<std::unique_ptr<Log>> OpenEmbedded(EmbeddedOptions options) {
  ASSIGN_OR_RETURN(auto state, embedded::State::Load(std::move(options)));
  return std::make_unique<embedded::EmbeddedLog>(std::move(state));
}

}  // namespace oncelog::stream
