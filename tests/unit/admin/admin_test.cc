#include <algorithm>

#include "absl/strings/str_split.h"
#include "admin/tail.h"
#include "stream/embedded.h"
#include "support/checks.h"
#include "support/temp_folder.h"
#include "topology/topology.h"

namespace oncelog::admin {
namespace {

using testing::Must;
using Lines = std::vector<std::string>;

class Install {
 public:
  Install() {
    Must(log_->Ensure(std::vector<stream::Spec>{{.name = "queue.a", .partitions = 2}, {.name = topology::kDead}}));
    request.set_flow("a");
    request.set_stop_at_end(true);
  }

  void Grow() { Must(log_->Ensure(std::vector<stream::Spec>{{.name = "queue.a", .partitions = 4, .may_grow = true}})); }

  void Write(const stream::Partition& partition, stream::Record record) {
    Must(Must(log_->OpenWriter("test"))->Commit({.appends = {{.partition = partition, .records = {record}}}}));
  }

  // Sorted. Leaves the last cursor in `request`.
  absl::StatusOr<Lines> Read() {
    std::string text;
    v1::TailCursor cursor;
    RETURN_IF_ERROR(Tail(*log_, request, [&](const v1::TailBatch& batch) {
      text += batch.lines();
      cursor = batch.cursor();
      return true;
    }));
    *request.mutable_resume() = cursor;
    Lines lines = absl::StrSplit(text, '\n', absl::SkipEmpty());
    std::ranges::sort(lines);
    return lines;
  }

  // What the first batch with records holds.
  std::string Follow() {
    request.set_stop_at_end(false);
    std::string text;
    CHECK(absl::IsCancelled(Tail(*log_, request, [&text](const v1::TailBatch& batch) {
      text = batch.lines();
      return text.empty();
    })));
    return text;
  }

  v1::TailRequest request;

 private:
  testing::TempFolder folder_;
  std::unique_ptr<stream::Log> log_ = Must(stream::OpenEmbedded({.folder = folder_.path()}));
};

TEST_CASE_METHOD(Install, "a tail from the start reads every partition to its end") {
  Write({"queue.a", 0}, {.value = "1"});
  Write({"queue.a", 1}, {.value = "2"});
  request.set_from_start(true);
  CHECK(Must(Read()) == Lines{"1", "2"});
}

TEST_CASE_METHOD(Install, "a cursor resumes with no repeat and no gap") {
  Write({"queue.a", 0}, {.value = "before"});
  CHECK(Must(Read()).empty());
  Write({"queue.a", 0}, {.value = "between"});
  CHECK(Follow() == "between\n");
}

TEST_CASE_METHOD(Install, "a cursor takes in the partitions that a queue has gained") {
  CHECK(Must(Read()).empty());
  Grow();
  Write({"queue.a", 3}, {.value = "new"});
  CHECK(Follow() == "new\n");
}

TEST_CASE_METHOD(Install, "a flow's dead letters include those of access") {
  Write({topology::kDead}, {.key = "a", .value = "own"});
  Write({topology::kDead}, {.key = "b", .value = "other"});
  Write({topology::kDead}, {.value = "access"});
  request.set_dead(true);
  request.set_from_start(true);
  CHECK(Must(Read()) == Lines{"access", "own"});
  request.clear_flow();
  request.clear_resume();
  CHECK(Must(Read()) == Lines{"access", "other", "own"});
}

TEST_CASE_METHOD(Install, "a tail refuses what it cannot serve") {
  request.mutable_resume()->add_next(0);
  CHECK(absl::IsFailedPrecondition(Read().status()));
  request.set_flow("b");
  CHECK(absl::IsNotFound(Read().status()));
  request.set_flow("../a");
  CHECK(absl::IsInvalidArgument(Read().status()));
}

}  // namespace
}  // namespace oncelog::admin
