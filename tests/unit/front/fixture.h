#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <vector>

#include "front/front.h"
#include "support/raw_client.h"  // IWYU pragma: export

namespace oncelog::front {

// Keeps what it is given in memory, and stalls or fails on request as a disk may.
class MemoryIntake final : public Intake {
 public:
  void Accept(Encode encode, Done done) override;
  std::uint64_t unshipped_bytes() const override { return unshipped; }

  void FailWith(absl::Status status);
  // Leaves requests unanswered from now on.
  void Stall();
  // Waits for that many unanswered requests, and takes them.
  std::vector<Done> TakeStalled(std::size_t count);
  // Takes the queue records and dead letters so far.
  std::vector<std::string> TakeRecords();

  std::atomic<std::uint64_t> unshipped = 0;

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  absl::Status failure_;
  bool stalling_ = false;
  std::vector<Done> stalled_;
  std::vector<std::string> records_;
};

// A running front on free ports. The source `shop` has the keys `wk_test_123` and `second`.
struct Node {
  explicit Node(config::Access access = {});

  testing::RawClient::Answer Ask(std::string_view request) const { return testing::RawClient(http_port).Ask(request); }
  testing::RawClient::Answer Post(std::string_view target, std::string_view body,
                                  std::string_view header_lines = "") const;
  // The one record stored since the last call.
  std::string TakeRecord();

  int http_port = 0;
  int https_port = 0;
  int grpc_port = 0;
  config::Config config;
  MemoryIntake intake;
  std::unique_ptr<Front> front;
};

inline const std::string kBasic = "Authorization: Basic d2tfdGVzdF8xMjM6\r\n";
inline const std::string kEvent = R"({"type":"track","userId":"u","event":"Clicked"})";
inline const std::string kBatch = R"({"batch":[)" + kEvent + "]}";

}  // namespace oncelog::front
