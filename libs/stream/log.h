// The one log interface. Kafka and the embedded log implement it, and tests/contract holds both to it.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/status.h"

namespace oncelog::stream {

// A record's place in a partition. Offsets grow, but not by one: never count with them.
enum class Offset : std::int64_t { kOldest = -1 };

constexpr std::size_t kRecordBytesMax = 5 * kMiB;

struct Partition {
  std::string stream;
  int index = 0;

  friend auto operator<=>(const Partition&, const Partition&) = default;
};

enum class Keep : std::uint8_t {
  kForRetention,
  kLatestPerKey,  // A record with an empty value removes its key.
  kUntilTrimmed,
};

struct Spec {
  std::string name;
  int partitions = 1;
  Keep keep = Keep::kForRetention;
  bool compress = false;  // Off for records that are compressed already.
  bool may_grow = false;  // Ensure adds the partitions that it lacks.
};

struct Record {
  std::string_view key;
  std::string_view value;
};

struct Position {
  Partition partition;
  Offset next = Offset::kOldest;
};

// One transaction. The bytes need only live until Commit returns.
struct Batch {
  struct Append {
    Partition partition;
    std::vector<Record> records;
  };
  std::vector<Append> appends;
  // What this writer has yet to read. The embedded log keeps that past `retention`.
  std::vector<Position> unread;
};

// For one thread.
class Writer {
 public:
  virtual ~Writer() = default;

  // All of `batch` becomes visible, durably, or none of it. After any error the outcome is unknown and this writer
  // is useless: open another and trust only what is committed. Aborted means that a newer writer took the id.
  virtual absl::Status Commit(const Batch& batch) = 0;
};

struct Message {
  int input = 0;
  Offset offset{};
  Record record;
  bool packed = false;  // See Reader::AllowPacked.
};

// Reads committed records only, in order within each partition. For one thread.
class Reader {
 public:
  virtual ~Reader() = default;

  // Starts to read a partition. Returns its input number: 0 for the first, and so on. A missing stream may show only
  // at the next Poll, which on Kafka connects anew.
  virtual absl::StatusOr<int> Add(const Position& from) = 0;
  // Waits up to `wait` for records, and returns a bounded number, valid until the next call.
  //   OutOfRange: records at an input's position are gone. Nothing is ever skipped silently.
  //   DataLoss: some records are damaged. The next call goes on after them.
  virtual absl::StatusOr<std::span<const Message>> Poll(Duration wait) = 0;
  // Where to go on after all that Poll has returned. It may move without records, and so reaches Bounds::end.
  virtual Offset Next(int input) const = 0;
  // For who only passes records on: a message may then be `packed`, and hold many as the log stores them. Its value is
  // for UnpackChunk.
  virtual void AllowPacked() {}
};

// How long a broker holds a fetch that finds nothing. Records come at once with any; a patient reader costs less while
// there are none, and its Next takes longer to reach the end.
enum class Patience : std::uint8_t { kNone, kSome, kMuch };

struct Bounds {
  Offset oldest{};
  Offset end{};  // Past every record that has been committed, and any that an open transaction may yet commit.
};

// A place in a group of processes that share a stream's partitions. Destroying it gives them up.
class Membership {
 public:
  virtual ~Membership() = default;
};

// Thread-safe. It must outlive its readers, writers and memberships. A stream that does not exist gives NotFound;
// a broker that cannot be reached gives Unavailable, within seconds.
class Log {
 public:
  // Called with all partitions that this member now owns. Two members may briefly both believe that they own one;
  // writer ids settle that.
  using OnAssignment = std::function<void(const std::set<int>& partitions)>;

  virtual ~Log() = default;

  // Creates the streams that are missing. FailedPrecondition if one exists in a shape that is not safe to use.
  virtual absl::Status Ensure(std::span<const Spec> specs) = 0;
  virtual absl::Status Remove(const std::string& stream) = 0;
  virtual absl::StatusOr<int> CountPartitions(const std::string& stream) = 0;
  virtual absl::StatusOr<Bounds> GetBounds(const Partition& partition) = 0;
  // Frees the records before `before`, or some of them.
  virtual absl::Status Trim(const Partition& partition, Offset before) = 0;

  // Fences every earlier writer with this id, and settles its open transaction, before it returns.
  virtual absl::StatusOr<std::unique_ptr<Writer>> OpenWriter(const std::string& id) = 0;
  virtual absl::StatusOr<std::unique_ptr<Reader>> OpenReader(Patience patience) = 0;
  virtual absl::StatusOr<std::unique_ptr<Membership>> Join(const std::string& group, const std::string& stream,
                                                           OnAssignment on_assignment) = 0;
};

}  // namespace oncelog::stream
