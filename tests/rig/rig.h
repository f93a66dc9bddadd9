#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "access/disk_intake.h"
#include "audit/report.h"
#include "rig/memory_log.h"
#include "stage/loop.h"
#include "support/faulty_file_system.h"
#include "support/manual_clock.h"
#include "support/temp_folder.h"

namespace oncelog::testing {

// Its id decides its fingerprint, so sending it again is a client's retry.
struct TestEvent {
  std::string id;
  std::string name = "Clicked";
  std::string source = "shop";
  bool bad = false;
  std::size_t padding = 0;
};

using Counts = std::map<std::string, int>;  // By event id.

std::vector<TestEvent> NumberedEvents(std::string_view prefix, int count, const std::string& name = "Clicked");
Counts OnceEach(const std::vector<TestEvent>& events);
config::Config SmallConfig(std::vector<config::Flow> flows = {{.name = "all", .selection = {.events = {"*"}}}});

// The real disk log, loop and stages, stepped by hand on one thread over a faulty disk, clock and log.
class Rig {
 public:
  struct Node {
    explicit Node(std::uint64_t seed) : disk(seed) {}
    FaultyFileSystem disk;
    std::unique_ptr<wal::DiskLog> log;
    std::unique_ptr<access::DiskIntake> intake;
  };

  // A task can run on either of two machines, and on both at once when one is a zombie.
  struct Task {
    struct Machine {
      std::unique_ptr<FaultyFileSystem> disk;
      std::unique_ptr<stage::Loop> loop;
      bool busy = false;
    };
    std::function<std::unique_ptr<stage::Stage>(FileSystem&)> make_stage;
    std::unique_ptr<stage::Meters> meters;
    std::array<Machine, 2> machines;
    int owner = 0;
    bool paused = false;
    absl::Status last_error;
  };

  explicit Rig(config::Config config, std::uint64_t seed = 1, int nodes = 1);

  // Restarts every task under a new configuration.
  void Configure(config::Config config);
  // The answer that the client gets.
  absl::Status Send(const std::vector<TestEvent>& events, int node = 0);
  // As if they had been received at that time, as a replay has it.
  absl::Status SendStamped(const std::vector<TestEvent>& events, WallTime received_at);
  void SendAsync(const std::vector<TestEvent>& events, int node, front::Intake::Done done);
  void CutPower(int index);

  // One turn of a task's loop, or a start if it has none. Returns whether it has more to do.
  bool Step(const std::string& name, int machine_index);
  // Lets `time` pass, then runs every task until the pipeline is at rest.
  void Settle(Duration time = 0s);

  // Of a flow, or of `dead`.
  Counts Queue(const std::string& flow);
  std::vector<std::string> Records(const std::string& stream);
  v1::Checkpoint CheckpointOf(const std::string& task);
  audit::Report Audit(bool deep = false);
  std::string RelayOf(int node) const;

  const config::Config& config() const { return config_; }
  MemoryLog& log() { return log_; }
  ManualClock& clock() { return clock_; }
  Node& node(int index) { return *nodes_[index]; }
  std::map<std::string, Task>& tasks() { return tasks_; }

  bool steps_fail = false;  // On every event, in the flow tasks that start from now on.

 private:
  void OpenNode(Node& node);
  void SetTask(const std::string& name, std::function<std::unique_ptr<stage::Stage>(FileSystem&)> make_stage);

  config::Config config_;
  std::uint64_t seed_;
  ManualClock clock_;
  metrics::Health health_;
  MemoryLog log_;
  TempFolder join_caches_;
  std::vector<std::unique_ptr<Node>> nodes_;
  std::map<std::string, Task> tasks_;
};

}  // namespace oncelog::testing
