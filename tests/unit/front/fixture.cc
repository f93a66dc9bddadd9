#include "fixture.h"

#include <utility>

#include "event/record.h"
#include "http/server.h"

namespace oncelog::front {

void MemoryIntake::Accept(Encode encode, Done done) {
  const absl::StatusOr<std::string> entries = encode(Clock::System().Now());
  const std::scoped_lock lock(mutex_);
  if (!entries.ok() || !failure_.ok()) {
    done(entries.ok() ? failure_ : entries.status());
    return;
  }
  unshipped += entries->size();
  event::Entry entry;
  for (std::string_view rest = *entries; event::TakeEntry(rest, entry);) {
    if (entry.dead()) {
      event::AppendDeadLetter(records_.emplace_back(), entry, "");
    } else {
      event::AppendQueueRecord(records_.emplace_back(), entry);
    }
  }
  if (stalling_) {
    stalled_.push_back(std::move(done));
    changed_.notify_all();
  } else {
    done(absl::OkStatus());
  }
}

void MemoryIntake::FailWith(absl::Status status) {
  const std::scoped_lock lock(mutex_);
  failure_ = std::move(status);
}

void MemoryIntake::Stall() {
  const std::scoped_lock lock(mutex_);
  stalling_ = true;
}

std::vector<Intake::Done> MemoryIntake::TakeStalled(std::size_t count) {
  std::unique_lock lock(mutex_);
  REQUIRE(changed_.wait_for(lock, 30s, [&] { return stalled_.size() == count; }));
  stalling_ = false;
  return std::exchange(stalled_, {});
}

std::vector<std::string> MemoryIntake::TakeRecords() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(records_, {});
}

Node::Node(config::Access access) {
  const http::Listener any_port{.address = "127.0.0.1:0"};
  auto placeholder = testing::Must(http::Server::Start({.listeners = {any_port, any_port, any_port}}));
  http_port = placeholder->port(0);
  https_port = placeholder->port(1);
  grpc_port = placeholder->port(2);
  placeholder.reset();

  access.http = absl::StrCat("127.0.0.1:", http_port);
  if (!access.tls.key.empty()) access.https = absl::StrCat("127.0.0.1:", https_port);
  access.grpc = absl::StrCat("127.0.0.1:", grpc_port);
  config = {.access = std::move(access), .sources = {{"shop", {"wk_test_123", "second"}}, {"blog", {"blog-key"}}}};
  front = testing::Must(Front::Start(config, intake));
}

testing::RawClient::Answer Node::Post(std::string_view target, std::string_view body,
                                      std::string_view header_lines) const {
  return Ask(testing::RawClient::Post(target, body, header_lines));
}

std::string Node::TakeRecord() {
  const std::vector<std::string> records = intake.TakeRecords();
  REQUIRE(records.size() == 1);
  return records.front();
}

}  // namespace oncelog::front
