#include "audit/books.h"

#include "join/rows.h"
#include "topology/topology.h"

namespace oncelog::audit {

Books::Books(stream::Log& log) : checkpoints_(log), ledger_(log, {{.partition = {.stream = topology::kLedger}}}) {}

absl::Status Books::Update(std::int64_t first_minute) {
  first_minute_ = first_minute;
  RETURN_IF_ERROR(TakeCut());
  for (const v1::LedgerPage& page : std::exchange(past_cut_, {})) {
    // A page that is still not covered belongs to a task that has been removed.
    Enter(page);
  }
  RETURN_IF_ERROR(ledger_.CatchUp([this](const stream::Message& message) -> absl::Status {
    v1::LedgerPage page;
    RETURN_IF_ERROR(block::Parse(message.record.value, page));
    if (!Enter(page)) past_cut_.push_back(std::move(page));
    return absl::OkStatus();
  }));
  for (auto& [task, accounts] : paged_) {
    for (auto& [name, sheet] : accounts) sheet.TakeThrough(first_minute - 1);
  }
  return absl::OkStatus();
}

// Readers first, then their writers, which by then can only be further on.
absl::Status Books::TakeCut() {
  cut_.clear();
  for (const std::string_view stage : {"filter.", "join.", "flow.", "fanout.", "relay."}) {
    ASSIGN_OR_RETURN(stage::Checkpoints now, checkpoints_.Read());
    for (auto& [task, checkpoint] : now) {
      if (task.starts_with(stage)) cut_[task] = std::move(checkpoint);
    }
  }
  return absl::OkStatus();
}

bool Books::Enter(const v1::LedgerPage& page) {
  const auto task = cut_.find(page.task());
  if (task == cut_.end() || task->second.life() != page.life() || task->second.commit() < page.commit()) return false;
  Accounts& accounts = paged_[{page.task(), page.life()}];
  for (const v1::LedgerLine& line : page.lines()) AddLine(line, accounts);
  return true;
}

void Books::AddLine(const v1::LedgerLine& line, Accounts& accounts) const {
  if (line.minute() < first_minute_ || line.source() == join::kRowSource) return;
  accounts[{line.term(), line.stream()}].cells[{.minute = line.minute(), .source = line.source()}] +=
      block::TallyOf(line);
}

Books::Accounts Books::AccountsOf(const std::string& task) const {
  const auto checkpoint = cut_.find(task);
  if (checkpoint == cut_.end()) return {};
  const auto paged = paged_.find({task, checkpoint->second.life()});
  Accounts accounts = paged == paged_.end() ? Accounts{} : paged->second;
  for (const v1::LedgerLine& line : checkpoint->second.open_lines()) AddLine(line, accounts);
  return accounts;
}

Sheet Books::Sum(std::string_view prefix, stage::Term term) const {
  Sheet sum;
  for (const auto& [task, checkpoint] : cut_) {
    if (!task.starts_with(prefix)) continue;
    for (const auto& [name, sheet] : AccountsOf(task)) {
      if (name.first == term) sum += sheet;
    }
  }
  return sum;
}

}  // namespace oncelog::audit
