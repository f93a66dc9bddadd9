#include "fixture.h"

#include "absl/strings/str_cat.h"
#include "archive/layout.h"
#include "archive/parquet_file.h"
#include "archiver/archiver.h"
#include "stage/checkpoints.h"
#include "topology/topology.h"

namespace oncelog::archiver {

using testing::Must;

std::string QueueRecord(std::string_view id, WallTime timestamp) {
  return absl::StrCat(R"({"type":"track","event":"Clicked","messageId":")", id, R"(","userId":"u","fingerprint":")",
                      absl::Hex(StableHash(id)), R"(","source":"shop","receivedAt":"2027-01-01T00:00:00.000Z",)",
                      R"("timestamp":")", FormatTime(timestamp), "\"}");
}

Copies CopiesIn(const std::string& uri, FileSystem& files) {
  const auto store = Must(archive::OpenStore(uri, {}, files));
  const auto id = std::ranges::find(archive::kColumns, "messageId", &archive::Column::name) - archive::kColumns.begin();
  Copies copies;
  const auto count = [&](const archive::Row& row) {
    ++copies[std::string(row[id])];
    return absl::OkStatus();
  };
  const auto read = [&](const std::string& folder) {
    for (const std::string& name : Must(store->List(folder))) {
      Must(archive::ReadParquet(*store, absl::StrCat(folder, "/", name), count));
    }
    return absl::OkStatus();
  };
  Must(archive::ForEachPartition(*store, absl::UTCTimeZone(), WallTime::min(), WallTime::max(), read));
  return copies;
}

Bench::Bench(FileSystem& disk, const std::string& uri) : settings{.flow = "all", .uri = uri}, disk_(disk) {
  Must(log.Ensure(topology::AllStreams({.flows = {{.name = "all"}}})));
}

void Bench::Send(int hours, WallTime newest) {
  for (int hour = 0; hour < hours; ++hour) {
    const std::string id = absl::StrCat("e", sent.size());
    Append(QueueRecord(id, newest - std::chrono::hours(hour)), hour % 2);
    sent[id] = 1;
  }
}

void Bench::Append(std::string_view record, int partition) {
  Must(stream::AppendOne(log, {.stream = topology::Queue("all"), .index = partition}, {.value = record}));
}

void Bench::Mark(WallTime watermark) {
  v1::Mark mark;
  mark.set_watermark(ToMicros(watermark));
  for (const int partition : {0, 1}) {
    Must(stream::AppendOne(log, {.stream = topology::kMarks},
                           {.key = topology::FilterTask("all", partition), .value = block::Serialize(mark)}));
  }
}

std::unique_ptr<stage::Loop> Bench::NewLife(FileSystem& disk, int index, int tasks) {
  stage::LoopOptions options = stage::PaceFor({}, topology::ArchiveTask("all", index), stage::Place::kBetween);
  options.linger = settings.flush;
  return std::make_unique<stage::Loop>(log, clock, meters_, options, MakeArchiver(disk, settings, index, tasks));
}

absl::Status Bench::Work(stage::Loop& life) {
  for (bool more = true; more;) {
    ASSIGN_OR_RETURN(more, life.Turn(0s));
  }
  clock.Advance(settings.flush);
  return life.Turn(0s).status();
}

absl::Status Bench::Run(FileSystem& disk) {
  const auto life = NewLife(disk);
  absl::Status status = life->Start();
  if (status.ok()) status = Work(*life);
  if (!status.ok()) life->Fail(status);
  return status;
}

void Bench::SkipGap() {
  const std::string task = topology::ArchiveTask("all", 0);
  Must(stage::RequestSkip(log, task, Must(stage::LoadCheckpoint(log, task))));
}

std::unique_ptr<archive::Store> Bench::store() { return Must(archive::OpenStore(settings.uri, {}, disk_)); }

}  // namespace oncelog::archiver
