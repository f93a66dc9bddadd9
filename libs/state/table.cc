#include "state/table.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/logging.h"
#include "state/local_copy.h"
#include "stream/scan.h"

namespace oncelog::state {
namespace {

constexpr std::size_t kRecordBytes = 256 * kKiB;
constexpr std::size_t kChangeOverheadBytes = 8;

class LoggedTable final : public Table {
 public:
  LoggedTable(stage::Task& task, TableOptions options)
      : task_(task),
        options_(std::move(options)),
        local_(options_.folder, task.checkpoint().life()),
        output_(task.AddRecordOutput(options_.changelog)) {}

  absl::Status Restore() {
    RETURN_IF_ERROR(local_.Open(options_.memory_bytes, state().records_before_start(), state().records()));
    if (local_.records() == state().records()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const stream::Bounds bounds, task_.log().GetBounds(options_.changelog));
    const stream::Offset from = std::clamp(stream::Offset{state().start()}, bounds.oldest, bounds.end);
    stream::Follower follower(task_.log(), {{.partition = options_.changelog, .next = from}});
    absl::Status status;
    do {
      status = follower.CatchUp([this](const stream::Message& message) { return Replay(message.record.value); });
    } while (absl::IsDataLoss(status) && task_.skipping_gap());
    RETURN_IF_ERROR(status);
    if (local_.records() != state().records()) RETURN_IF_ERROR(Gap());
    // What is left becomes the whole table, so that the next restore does not meet the same gap.
    return task_.skipping_gap() ? BeginSweep() : absl::OkStatus();
  }

  absl::StatusOr<std::string> Get(std::string_view key) override {
    const auto change = changes_.find(key);
    return change == changes_.end() ? local_.Get(key) : change->second;
  }

  void Put(std::string_view key, std::string value) override {
    if (key.empty() || key.size() + value.size() > kValueBytesMax) Die("a table cannot hold this key and value");
    const auto [change, is_new] = changes_.try_emplace(key);
    pending_bytes_ += (is_new ? key.size() + kChangeOverheadBytes : 0) + value.size() - change->second.size();
    change->second = std::move(value);
  }

  absl::Status Scan(std::string_view first, const Visit& visit) override { return local_.Scan(first, visit); }
  std::size_t pending_bytes() const override { return pending_bytes_; }

  absl::Status BeforeCommit() override {
    if (!state().has_sweep() && state().changed_bytes() > options_.sweep_after_bytes + (2 * state().swept_bytes())) {
      RETURN_IF_ERROR(BeginSweep());
    }
    state().set_changed_bytes(state().changed_bytes() + pending_bytes_);
    std::vector<std::pair<std::string_view, std::string*>> sorted;
    sorted.reserve(changes_.size());
    for (auto& [key, value] : changes_) sorted.emplace_back(key, &value);
    std::ranges::sort(sorted);
    for (const auto& [key, value] : sorted) Draft(key, std::move(*value));
    if (state().has_sweep()) RETURN_IF_ERROR(SweepOn());
    for (const v1::TableRecord& record : drafts_) task_.Append(output_, {.value = block::Serialize(record)});
    return absl::OkStatus();
  }

  absl::Status AfterCommit() override {
    changes_.clear();
    pending_bytes_ = 0;
    for (const v1::TableRecord& record : std::exchange(drafts_, {})) RETURN_IF_ERROR(local_.Apply(record));
    if (std::exchange(swept_, false)) {
      const absl::Status trimmed = task_.log().Trim(options_.changelog, stream::Offset{state().start()});
      if (!trimmed.ok()) logging::Warn("cannot trim a changelog", {{"error", trimmed.message()}});
    }
    return absl::OkStatus();
  }

 private:
  v1::TableState& state() { return *task_.checkpoint().mutable_table(); }

  absl::Status Gap() const {
    if (task_.skipping_gap()) return absl::OkStatus();
    return absl::DataLossError(absl::StrCat(options_.changelog.stream, "/", options_.changelog.index,
                                            " lacks records, so the task's state cannot be rebuilt"));
  }

  absl::Status Replay(std::string_view value) {
    RETURN_IF_ERROR(task_.KeepAlive());
    v1::TableRecord record;
    RETURN_IF_ERROR(block::Parse(value, record));
    // Records past the checkpoint are a newer owner's, who has fenced this one.
    if (record.number() <= local_.records() || record.number() > state().records()) return absl::OkStatus();
    if (record.number() != local_.records() + 1) RETURN_IF_ERROR(Gap());
    return local_.Apply(record);
  }

  void Draft(std::string_view key, std::string value) {
    if (drafts_.empty() || drafted_bytes_ >= kRecordBytes) {
      state().set_records(state().records() + 1);
      drafts_.emplace_back().set_number(state().records());
      drafted_bytes_ = 0;
    }
    drafted_bytes_ += key.size() + value.size() + kChangeOverheadBytes;
    drafts_.back().add_keys(key);
    drafts_.back().add_values(std::move(value));
  }

  // Should a newer owner have written past this end, the commit that would store it fails.
  absl::Status BeginSweep() {
    ASSIGN_OR_RETURN(const stream::Bounds bounds, task_.log().GetBounds(options_.changelog));
    state().clear_sweep();
    state().mutable_sweep()->set_start(std::to_underlying(bounds.end));
    state().mutable_sweep()->set_records_before_start(state().records());
    state().set_changed_bytes(0);
    state().set_swept_bytes(0);
    return absl::OkStatus();
  }

  // Logs at least as much of the table as the transaction changed, so that a sweep outruns the changes.
  absl::Status SweepOn() {
    v1::TableState::Sweep& sweep = *state().mutable_sweep();
    const std::size_t quota = std::max(pending_bytes_, options_.sweep_after_bytes / 64);
    std::size_t bytes = 0;
    std::optional<std::string> next_key;
    RETURN_IF_ERROR(local_.Scan(sweep.next_key(), [&](std::string_view key, std::string_view value) {
      if (bytes > quota) {
        next_key = key;
        return false;
      }
      bytes += key.size() + value.size() + kChangeOverheadBytes;
      if (!changes_.contains(key)) Draft(key, std::string(value));
      return true;
    }));
    state().set_swept_bytes(state().swept_bytes() + bytes);
    if (next_key) {
      sweep.set_next_key(*next_key);
      return absl::OkStatus();
    }
    state().set_start(sweep.start());
    state().set_records_before_start(sweep.records_before_start());
    state().clear_sweep();
    swept_ = true;
    return absl::OkStatus();
  }

  stage::Task& task_;
  const TableOptions options_;
  LocalCopy local_;
  const int output_;
  absl::flat_hash_map<std::string, std::string> changes_;
  std::size_t pending_bytes_ = 0;
  std::vector<v1::TableRecord> drafts_;
  std::size_t drafted_bytes_ = 0;
  bool swept_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Table>> Table::Open(stage::Task& task, TableOptions options) {
  auto table = std::make_unique<LoggedTable>(task, std::move(options));
  RETURN_IF_ERROR(table->Restore());
  return table;
}

}  // namespace oncelog::state
