#include "replay/session.h"

#include <algorithm>
#include <bit>
#include <thread>

#include "stage/checkpoints.h"
#include "topology/topology.h"

namespace oncelog::replay {
namespace {

constexpr Duration kReportInterval = 250ms;
// Further ahead than a flow heeds a silent replay, which ends the hold.
constexpr Duration kPastHold = 1h;

}  // namespace

class Session::Sender final : public stage::Stage {
 public:
  explicit Sender(Session& session) : session_(session) {}

  absl::Status Start(stage::Task& task) override {
    session_.task_ = &task;
    session_.resolved_output_ = task.AddRecordOutput({.stream = topology::kResolved});
    if (!session_.hold_) return absl::OkStatus();
    task.SetWatermark(session_.hold_->at);
    return session_.PackerOf(*session_.hold_->flow).status();
  }

  void Leaving() override {
    if (session_.hold_) session_.task_->SetWatermark(session_.task_->clock().Now() + kPastHold);
  }

  absl::Status BeforeCommit() override {
    for (auto& [flow, packer] : session_.packers_) packer.Flush();
    return absl::OkStatus();
  }

  absl::Status AfterCommit() override {
    session_.progress_.replayed = session_.sent_;
    return absl::OkStatus();
  }

 private:
  Session& session_;
};

Session::Session(stream::Log& log, const config::Config& config, const Options& options, const std::string& task)
    : log_(log), config_(config), options_(options), name_(task), meters_(task) {}

absl::Status Session::Start(std::optional<Hold> hold) {
  hold_ = hold;
  if (!options_.dry_run) {
    RETURN_IF_ERROR(log_.Ensure(topology::SharedStreams(config_.fanout)));
    loop_.emplace(log_, Clock::System(), meters_, stage::PaceFor(config_, name_, stage::Place::kFirst),
                  std::make_unique<Sender>(*this));
    RETURN_IF_ERROR(loop_->Start());
  }
  began_ = Clock::System().Steady();
  return absl::OkStatus();
}

// The filter itself has the last word: what it forgets meanwhile becomes a dead letter there, never a second copy.
absl::StatusOr<bool> Session::Remembers(const config::Flow& flow, WallTime received_at) {
  const auto [from, is_new] = remembered_from_.try_emplace(flow.name, WallTime::min());
  if (is_new) {
    ASSIGN_OR_RETURN(const stage::Checkpoints checkpoints, stage::CheckpointReader(log_).Read());
    for (const auto& [task, checkpoint] : checkpoints) {
      if (topology::FlowOfTask(task) != flow.name || !checkpoint.filter().has_too_late_before()) continue;
      from->second = std::max(from->second, FromMicros(checkpoint.filter().too_late_before()));
    }
  }
  return received_at >= from->second;
}

absl::StatusOr<block::Packer*> Session::PackerOf(const config::Flow& flow) {
  if (const auto found = packers_.find(flow.name); found != packers_.end()) return &found->second;
  const stream::Spec spec{.name = topology::Replays(flow.name)};
  RETURN_IF_ERROR(log_.Ensure({&spec, 1}));
  const int output = task_->AddOutput({.stream = spec.name});
  const auto send = [this, output](int /*lane*/, v1::Frame frame) { task_->Send(output, std::move(frame)); };
  const int range_bits = std::countr_zero(static_cast<unsigned>(flow.partitions));
  return &packers_.try_emplace(flow.name, range_bits, v1::Frame::CODEC_ZSTD, send).first->second;
}

absl::Status Session::Send(const config::Flow& flow, const event::Entry& entry) {
  if (!loop_) return absl::OkStatus();
  const absl::StatusOr<block::Packer*> packer = PackerOf(flow);
  if (!packer.ok()) {
    loop_.reset();  // The event may have reached other flows, and must not be committed in part.
    return packer.status();
  }
  (*packer)->Add(0, entry);
  return absl::OkStatus();
}

void Session::Resolve(const Letter& letter) {
  if (loop_) task_->Append(resolved_output_, {.value = ResolutionOf(letter)});
}

absl::Status Session::Replayed() {
  ++sent_;
  if (!loop_) {
    progress_.replayed = sent_;
    return Step();
  }
  task_->NoteWork(Clock::System().Now());
  RETURN_IF_ERROR(Step());
  if (options_.events_per_second <= 0) return absl::OkStatus();
  const std::chrono::duration<double> so_far(static_cast<double>(sent_) / options_.events_per_second);
  const SteadyTime next_turn = began_ + std::chrono::duration_cast<Duration>(so_far);
  while (Clock::System().Steady() < next_turn) {
    std::this_thread::sleep_for(std::clamp<Duration>(next_turn - Clock::System().Steady(), 1ms, 20ms));
    RETURN_IF_ERROR(Step());
  }
  return absl::OkStatus();
}

absl::Status Session::Refused(const std::string& why) {
  ++progress_.refused[why];
  return Step();
}

absl::Status Session::Step() {
  if (const absl::Status status = loop_ ? loop_->Turn(0us).status() : absl::OkStatus(); !status.ok()) {
    loop_.reset();
    return absl::IsAborted(status) ? absl::AbortedError("another replay has taken over") : status;
  }
  const SteadyTime now = Clock::System().Steady();
  if (now - reported_at_ < kReportInterval) return absl::OkStatus();
  reported_at_ = now;
  return options_.report(progress_) ? absl::OkStatus() : absl::CancelledError("the replay was stopped");
}

absl::StatusOr<Progress> Session::Finish(const absl::Status& outcome) {
  const absl::Status finished = loop_ ? loop_->Finish(true) : absl::OkStatus();
  RETURN_IF_ERROR(outcome);
  RETURN_IF_ERROR(finished);
  return progress_;
}

}  // namespace oncelog::replay
