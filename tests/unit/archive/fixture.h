#pragma once

#include <functional>
#include <map>

#include "archive/marker.h"
#include "rig/memory_log.h"
#include "stage/loop.h"
#include "support/checks.h"
#include "support/manual_clock.h"

namespace oncelog::archiver {

using Copies = std::map<std::string, int>;  // By `messageId`.

std::string QueueRecord(std::string_view id, WallTime timestamp);
// What a glob finds. Every file must be whole.
Copies CopiesIn(const std::string& uri, FileSystem& files = FileSystem::Real());

// A queue of two partitions, and the lives of the task that archives it, stepped by hand.
class Bench {
 public:
  Bench(FileSystem& disk, const std::string& uri);

  // Puts one event for each of so many hours, back from `newest`, into the queue.
  void Send(int hours, WallTime newest);
  void Send(int hours) { Send(hours, clock.Now()); }
  void Append(std::string_view record, int partition = 0);
  void Mark(WallTime watermark);

  std::unique_ptr<stage::Loop> NewLife(FileSystem& disk, int index = 0, int tasks = 1);
  // Reads all there is, and lets the time pass after which that is flushed.
  absl::Status Work(stage::Loop& life);
  // A new life, from its start until it has worked.
  absl::Status Run(FileSystem& disk);
  absl::Status Run() { return Run(disk_); }
  void SkipGap();

  Copies Table() { return CopiesIn(settings.uri, disk_); }
  std::unique_ptr<archive::Store> store();

  config::Archive settings;
  testing::MemoryLog log;
  testing::ManualClock clock;
  Copies sent;

 private:
  FileSystem& disk_;
  stage::Meters meters_{"archive.all.0"};
};

}  // namespace oncelog::archiver
