#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "audit/sheet.h"
#include "stage/checkpoints.h"
#include "stage/stage.h"

namespace oncelog::audit {

// Every task's ledger at one consistent moment, kept up to date from the log. For one thread.
class Books {
 public:
  using Accounts = std::map<std::pair<stage::Term, std::string>, Sheet>;  // By term and stream.

  explicit Books(stream::Log& log);

  // Moves on to now, and forgets the minutes before `first_minute`, which must never go back.
  absl::Status Update(std::int64_t first_minute);

  // No task here has read anything that the checkpoint of its writer does not cover.
  const stage::Checkpoints& cut() const { return cut_; }
  std::int64_t first_minute() const { return first_minute_; }
  // Empty for a task that has never committed.
  Accounts AccountsOf(const std::string& task) const;
  // Over the tasks whose name starts with `prefix`, and over all streams.
  Sheet Sum(std::string_view prefix, stage::Term term) const;

 private:
  absl::Status TakeCut();
  // Whether the page is done with.
  bool Enter(const v1::LedgerPage& page);
  void AddLine(const v1::LedgerLine& line, Accounts& accounts) const;

  stage::CheckpointReader checkpoints_;
  stream::Follower ledger_;
  std::int64_t first_minute_ = INT64_MIN;
  stage::Checkpoints cut_;
  std::map<std::pair<std::string, std::uint64_t>, Accounts> paged_;  // By task and life.
  std::vector<v1::LedgerPage> past_cut_;
};

}  // namespace oncelog::audit
