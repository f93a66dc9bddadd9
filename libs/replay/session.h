#pragma once

#include <map>
#include <memory>
#include <optional>

#include "block/packer.h"
#include "replay/replay.h"
#include "stage/loop.h"

namespace oncelog::replay {

// One run of a replay task: packs events for the flows' replay streams, commits them, keeps the pace and reports.
class Session {
 public:
  // The flow's watermark stays at this time until Finish, so that nothing expires and no join decides too early.
  struct Hold {
    const config::Flow* flow;
    WallTime at;
  };

  // `config` and `options` must outlive it.
  Session(stream::Log& log, const config::Config& config, const Options& options, const std::string& task);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Fences any other replay of the same name.
  absl::Status Start(std::optional<Hold> hold);
  // Whether the flow's filter can still tell if it has had an event that was received at this time.
  absl::StatusOr<bool> Remembers(const config::Flow& flow, WallTime received_at);
  absl::Status Send(const config::Flow& flow, const event::Entry& entry);
  void Resolve(const Letter& letter);
  // One of these ends the turn of each event. Only here is anything committed.
  absl::Status Replayed();
  absl::Status Refused(const std::string& why);
  // Commits the rest, unless `outcome` is the log's own error.
  absl::StatusOr<Progress> Finish(const absl::Status& outcome);

 private:
  class Sender;

  absl::Status Step();
  absl::StatusOr<block::Packer*> PackerOf(const config::Flow& flow);

  stream::Log& log_;
  const config::Config& config_;
  const Options& options_;
  const std::string name_;
  const stage::Meters meters_;
  std::optional<Hold> hold_;
  std::optional<stage::Loop> loop_;  // Empty in a dry run, and after an error.
  stage::Task* task_ = nullptr;
  int resolved_output_ = 0;
  std::map<std::string, block::Packer> packers_;
  std::map<std::string, WallTime> remembered_from_;
  Progress progress_;
  std::uint64_t sent_ = 0;
  SteadyTime began_;
  SteadyTime reported_at_;
};

}  // namespace oncelog::replay
