#include "preview/preview.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "event/record.h"
#include "join/rows.h"

namespace oncelog::preview {
namespace {

using Items = std::vector<steps::Item>;
using Part = steps::Plan::Part;

std::vector<event::Entry> EntriesIn(std::string_view bytes) {
  std::vector<event::Entry> entries;
  for (event::Entry entry; event::TakeEntry(bytes, entry);) entries.push_back(entry);
  return entries;
}

// One flow's work on all of its input.
class Pass {
 public:
  Pass(const config::Flow& flow, steps::Plan& plan, Result& result)
      : flow_(flow),
        result_(result),
        before_join_(plan.MakeChain(Part::kBeforeJoin)),
        from_join_(plan.MakeChain(Part::kFromJoin)) {}

  absl::StatusOr<std::string> Run(const std::vector<event::Entry>& input) {
    RETURN_IF_ERROR(Select(input));
    if (before_join_) RETURN_IF_ERROR(before_join_->Run(items_));
    KeepSurvivors(event::RejectedBy::kFlow);
    if (flow_.join) {
      Join(input);
      KeepSurvivors(event::RejectedBy::kJoin);
      RETURN_IF_ERROR(from_join_->Run(items_));
      KeepSurvivors(event::RejectedBy::kJoin);
    }
    std::string queue;
    std::set<event::Fingerprint> seen;
    for (const steps::Item& item : items_) {
      if (IsNew(seen, item.entry)) event::AppendEntry(queue, item.entry);
    }
    return queue;
  }

 private:
  absl::Status Select(const std::vector<event::Entry>& input) {
    condition::Condition where;
    if (!flow_.where.empty()) {
      ASSIGN_OR_RETURN(where, condition::Condition::Parse(flow_.where));
    }
    condition::Subject subject;
    for (const event::Entry& entry : input) {
      std::string record;
      event::AppendQueueRecord(record, entry);
      subject.Reset(record);
      if (!flow_.selection.Wants(entry.source, entry.name)) {
        ++result_.not_selected;
      } else if (where.Matches(subject)) {
        items_.push_back({.entry = entry});
      } else {
        ++result_.dropped;
      }
    }
    return absl::OkStatus();
  }

  void Join(const std::vector<event::Entry>& input) {
    join::Fields fields(*flow_.join);
    for (const event::Entry& entry : input) {
      if (!flow_.join->table.Wants(entry.source, entry.name)) continue;
      const join::Fields::Row row = fields.RowOf(entry);
      if (!row.key.empty()) join::AddRow(rows_[std::string(row.key)], entry, row.value, *flow_.join);
    }
    for (steps::Item& item : items_) {
      const auto value = join::ValueFor(rows_[std::string(fields.KeyOf(item.entry))], item.entry, *flow_.join);
      item.joined = value.value_or("");
      if (value.ok()) continue;
      item.fate = steps::Item::Fate::kFailed;
      item.reason = "row_forgotten";
      item.detail = value.status().message();
    }
  }

  void KeepSurvivors(event::RejectedBy stage) {
    for (steps::Item& item : items_) {
      if (item.fate == steps::Item::Fate::kDropped) ++result_.dropped;
      if (item.fate != steps::Item::Fate::kFailed || !IsNew(failed_, item.entry)) continue;
      std::string body;
      event::Entry dead = item.entry;
      event::Reject(dead, stage, item.reason, item.detail, body);
      event::AppendDeadLetter(result_.dead_letters.emplace_back(), dead, flow_.name);
    }
    std::erase_if(items_, [](const steps::Item& item) { return item.fate != steps::Item::Fate::kKept; });
  }

  bool IsNew(std::set<event::Fingerprint>& seen, const event::Entry& entry) {
    const bool is_new = seen.insert(entry.fingerprint).second;
    if (!is_new) ++result_.repeats;
    return is_new;
  }

  const config::Flow& flow_;
  Result& result_;
  const std::unique_ptr<steps::Chain> before_join_;
  const std::unique_ptr<steps::Chain> from_join_;
  Items items_;
  std::map<std::string, std::string> rows_;
  std::set<event::Fingerprint> failed_;
};

}  // namespace

absl::StatusOr<steps::Plan*> Preview::PlanOf(const config::Flow& flow) {
  std::shared_ptr<steps::Plan>& plan = plans_[flow.name];
  if (!plan) {
    const auto loaded = steps::Plan::Load(flow);
    RETURN_IF_ERROR(While("flow " + flow.name, loaded.status()));
    plan = *loaded;
  }
  return plan.get();
}

const config::Flow* Preview::ParentOf(const config::Flow& flow) const {
  return flow.from.empty() ? nullptr : &*std::ranges::find(config_.flows, flow.from, &config::Flow::name);
}

absl::StatusOr<std::string_view> Preview::ChooseSource(const config::Flow& flow, std::string_view given) const {
  if (!given.empty()) {
    if (std::ranges::contains(config_.sources, given, &config::Source::name)) return given;
    return absl::NotFoundError(absl::StrCat("the configuration has no source \"", given, "\""));
  }
  for (const config::Flow* layer = &flow; layer != nullptr; layer = ParentOf(*layer)) {
    if (!layer->selection.sources.empty()) return layer->selection.sources.front();
  }
  if (config_.sources.empty())
    return absl::NotFoundError("the configuration has no source for the events to come from");
  return config_.sources.front().name;
}

absl::StatusOr<std::string> Preview::QueueOf(const config::Flow& flow, const std::string& received, Result& result) {
  const config::Flow* parent = ParentOf(flow);
  ASSIGN_OR_RETURN(const std::string input, parent == nullptr ? received : QueueOf(*parent, received, result));
  ASSIGN_OR_RETURN(steps::Plan* const plan, PlanOf(flow));
  return Pass(flow, *plan, result).Run(EntriesIn(input));
}

absl::StatusOr<Result> Preview::Run(const config::Flow& flow, const std::vector<Sample>& samples,
                                    std::string_view source) {
  ASSIGN_OR_RETURN(source, ChooseSource(flow, source));
  ASSIGN_OR_RETURN(const std::string received, Receive(samples, source, config_.access.limits));
  Result result;
  std::string accepted;
  for (const event::Entry& entry : EntriesIn(received)) {
    if (entry.dead()) {
      event::AppendDeadLetter(result.dead_letters.emplace_back(), entry, "");
    } else {
      event::AppendEntry(accepted, entry);
    }
  }
  ASSIGN_OR_RETURN(const std::string queue, QueueOf(flow, accepted, result));
  for (const event::Entry& entry : EntriesIn(queue)) event::AppendQueueRecord(result.records.emplace_back(), entry);
  return result;
}

}  // namespace oncelog::preview
