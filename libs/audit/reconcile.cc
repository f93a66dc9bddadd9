#include "audit/reconcile.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "audit/in_flight.h"
#include "stage/inbox.h"
#include "topology/routes.h"
#include "topology/selection.h"
#include "topology/topology.h"

namespace oncelog::audit {
namespace {

using Line = v1::LedgerLine;

class Reconciler {
 public:
  Reconciler(stream::Log& log, const config::Config& config, const Books& books, Report& report)
      : log_(log), config_(config), books_(books), report_(report), routes_(config.fanout.pools) {}

  absl::Status Run() {
    RETURN_IF_ERROR(routes_.Load(log_));
    Balance shared;
    const Sheet accepted = books_.Sum("relay.", Line::TERM_ACCEPTED);
    const Sheet read = books_.Sum("fanout.", Line::TERM_READ);
    ASSIGN_OR_RETURN(const Sheet waiting, InFlight(topology::kIngest, topology::FanoutTask));
    Compare(accepted, read + waiting, "accepted", {.stage = "fanout"}, report_);
    Compare(read, books_.Sum("fanout.", Line::TERM_WROTE), "read", {.stage = "fanout"}, report_);
    shared.accepted = accepted.Total();
    shared.in_flight = waiting.Total();

    std::vector<config::Flow> flows = config_.flows;
    flows.push_back(topology::SystemFlow());
    for (const config::Flow& flow : flows) {
      if (!flow.grey.empty()) continue;  // Its input is best effort.
      if (!HasStarted(flow)) {
        report_.incomplete.push_back(absl::StrCat("flow ", flow.name, " has not started"));
        continue;
      }
      Balance balance = flow.from.empty() ? shared : Balance{};
      balance.flow = flow.name;
      RETURN_IF_ERROR(flow.from.empty() ? FanoutInputs(flow, balance) : QueueInput(flow, balance));
      RETURN_IF_ERROR(FlowAndFilter(flow, balance));
      if (flow.name != topology::kSystemFlow) report_.flows.push_back(balance);
    }
    return absl::OkStatus();
  }

 private:
  bool HasStarted(const config::Flow& flow) const {
    for (int partition = 0; partition < config_.fanout.partitions; ++partition) {
      if (!books_.cut().contains(topology::FlowTask(flow.name, partition))) return false;
    }
    return true;
  }

  absl::StatusOr<Sheet> InFlight(const std::string& stream, const std::function<std::string(int)>& reader_of) {
    ASSIGN_OR_RETURN(std::vector<stream::Position> from, stream::StartOf(log_, stream));
    for (stream::Position& position : from) {
      position = ReadingPosition(books_, reader_of(position.partition.index), position.partition);
    }
    ASSIGN_OR_RETURN(const std::vector<Sheet> sheets, MeasureInFlight(log_, books_, std::move(from)));
    return std::ranges::fold_left(sheets, Sheet{}, std::plus());
  }

  // Those that it reads, and those of routes that it is about to hear of.
  std::vector<v1::Input> InputsOf(const config::Flow& flow, int partition) const {
    const v1::Checkpoint& checkpoint = books_.cut().at(topology::FlowTask(flow.name, partition));
    std::vector<v1::Input> inputs(checkpoint.inputs().begin(), checkpoint.inputs().end());
    std::erase_if(inputs, [](const v1::Input& input) { return input.kind() != v1::Input::KIND_BLOCKS; });
    const event::Selection names = topology::NamesReadBy(flow);
    for (auto number = static_cast<int>(checkpoint.flow().routes()); number < routes_.count(); ++number) {
      if (flow.name == topology::kSystemFlow || !names.WantsName(routes_.names()[number])) continue;
      v1::Input& input = inputs.emplace_back();
      input.set_stream(topology::OwnStream(number));
      input.set_partition(partition);
      input.set_next(std::to_underlying(stream::Offset::kOldest));
    }
    return inputs;
  }

  absl::Status FanoutInputs(const config::Flow& flow, Balance& balance) {
    for (int partition = 0; partition < config_.fanout.partitions; ++partition) {
      RETURN_IF_ERROR(FlowInputs(flow, partition, balance));
    }
    return absl::OkStatus();
  }

  // A queue's records do not say which commit wrote them, so the queue may hold more than the cut says, never less.
  absl::Status QueueInput(const config::Flow& flow, Balance& balance) {
    ASSIGN_OR_RETURN(std::vector<stream::Position> from, stream::StartOf(log_, topology::Queue(flow.from)));
    std::int64_t joined_minute = INT64_MIN;
    for (int task = 0; task < config_.fanout.partitions; ++task) {
      for (const v1::Input& input : books_.cut().at(topology::FlowTask(flow.name, task)).inputs()) {
        if (input.kind() != v1::Input::KIND_QUEUE || input.partition() >= std::ssize(from)) continue;
        from[input.partition()] = stage::PositionOf(input);
        if (input.has_joined_at())
          joined_minute = std::max(joined_minute, block::MinuteOf(FromMicros(input.joined_at())));
      }
    }
    ASSIGN_OR_RETURN(const Sheet waiting, MeasureUnreadRecords(log_, books_, std::move(from)));
    const Sheet found = Sum("flow", flow.name, Line::TERM_READ) + waiting;
    Sheet offered = found;
    for (const auto& [cell, delivered] : Sum("filter", flow.from, Line::TERM_DELIVERED).cells) {
      if (cell.minute > joined_minute && delivered.count >= found.At(cell).count) offered.cells[cell] = delivered;
    }
    Compare(offered, found, "in " + topology::Queue(flow.from), {.stage = "flow", .flow = flow.name}, report_);
    balance.accepted = offered.Total();
    balance.in_flight = waiting.Total();
    return absl::OkStatus();
  }

  Sheet Sum(std::string_view stage, std::string_view flow, stage::Term term) const {
    return books_.Sum(absl::StrCat(stage, ".", flow, "."), term);
  }

  // Takes what the flow's tasks wrote, and returns what they and the join have staged.
  absl::StatusOr<Sheet> PassJoin(const config::Flow& flow, const Sheet& wrote, Balance& balance) {
    Sheet keyed;
    for (int task = 0; task < config_.fanout.partitions; ++task) {
      keyed += books_.AccountsOf(topology::FlowTask(flow.name, task))[{Line::TERM_WROTE, topology::Keyed(flow.name)}];
    }
    ASSIGN_OR_RETURN(const Sheet waiting,
                     InFlight(topology::Keyed(flow.name), std::bind_front(topology::JoinTask, flow.name)));
    const Sheet read = Sum("join", flow.name, Line::TERM_READ);
    const Sheet held = Sum("join", flow.name, Line::TERM_HELD);
    const Sheet dropped = Sum("join", flow.name, Line::TERM_DROPPED);
    const Sheet joined = Sum("join", flow.name, Line::TERM_WROTE);
    Compare(keyed, read + waiting, "keyed", {.stage = "join", .flow = flow.name}, report_);
    Compare(read, held + dropped + joined, "read", {.stage = "join", .flow = flow.name}, report_);
    balance.in_flight += waiting.Total() + held.Total();
    balance.dropped += dropped.Total();
    return wrote - keyed + joined;
  }

  absl::Status FlowInputs(const config::Flow& flow, int partition, Balance& balance) {
    const std::vector<v1::Input> inputs = InputsOf(flow, partition);
    std::vector<stream::Position> from;
    std::ranges::transform(inputs, std::back_inserter(from), stage::PositionOf);
    ASSIGN_OR_RETURN(const std::vector<Sheet> waiting, MeasureInFlight(log_, books_, std::move(from)));
    Books::Accounts offered = books_.AccountsOf(topology::FanoutTask(partition));
    Books::Accounts taken = books_.AccountsOf(topology::FlowTask(flow.name, partition));

    for (std::size_t i = 0; i < inputs.size(); ++i) {
      Sheet wrote = std::exchange(offered[{Line::TERM_WROTE, inputs[i].stream()}], {});
      Sheet found = std::exchange(taken[{Line::TERM_READ, inputs[i].stream()}], {}) + waiting[i];
      balance.in_flight += waiting[i].Total();
      if (inputs[i].has_joined_at()) {
        const std::int64_t minute = block::MinuteOf(FromMicros(inputs[i].joined_at()));
        balance.before_start += (wrote.TakeThrough(minute) - found.TakeThrough(minute)).Total();
      }
      Compare(wrote, found, "in " + inputs[i].stream(), {.stage = "flow", .flow = flow.name}, report_);
    }
    for (const auto& [account, wrote] : offered) {
      if (account.first != Line::TERM_WROTE) continue;
      // What the flow read there before an edit is in its own terms already.
      const std::int64_t unread = (wrote - taken[{Line::TERM_READ, account.second}]).Total();
      (account.second == topology::kSystemPool ? balance.dead_letters : balance.not_selected) += unread;
    }
    return absl::OkStatus();
  }

  absl::Status FlowAndFilter(const config::Flow& flow, Balance& balance) {
    const auto of_flow = [&](stage::Term term) { return Sum("flow", flow.name, term); };
    Sheet staged = of_flow(Line::TERM_WROTE);
    const Sheet not_selected = of_flow(Line::TERM_NOT_SELECTED);
    const Sheet before_start = of_flow(Line::TERM_BEFORE_START);
    const Sheet dropped = of_flow(Line::TERM_DROPPED);
    const Sheet replayed = of_flow(Line::TERM_REPLAYED);
    Compare(of_flow(Line::TERM_READ) + replayed, staged + not_selected + before_start + dropped, "read",
            {.stage = "flow", .flow = flow.name}, report_);

    if (flow.join) {
      ASSIGN_OR_RETURN(staged, PassJoin(flow, staged, balance));
    }

    const auto of_filter = [&](stage::Term term) { return Sum("filter", flow.name, term); };
    ASSIGN_OR_RETURN(const Sheet waiting,
                     InFlight(topology::Staged(flow.name), std::bind_front(topology::FilterTask, flow.name)));
    const Sheet read = of_filter(Line::TERM_READ);
    const Sheet delivered = of_filter(Line::TERM_DELIVERED);
    const Sheet duplicates = of_filter(Line::TERM_DUPLICATE);
    const Sheet dead_letters = of_filter(Line::TERM_DEAD_LETTER);
    Compare(staged, read + waiting, "staged", {.stage = "filter", .flow = flow.name}, report_);
    Compare(read, delivered + duplicates + dead_letters, "read", {.stage = "filter", .flow = flow.name}, report_);

    balance.not_selected += not_selected.Total();
    balance.before_start += before_start.Total();
    balance.in_flight += waiting.Total();
    balance.replayed = replayed.Total();
    balance.dropped += dropped.Total();
    balance.delivered = delivered.Total();
    balance.duplicates = duplicates.Total();
    balance.dead_letters += dead_letters.Total();
    return absl::OkStatus();
  }

  stream::Log& log_;
  const config::Config& config_;
  const Books& books_;
  Report& report_;
  topology::Routes routes_;
};

}  // namespace

absl::Status Reconcile(stream::Log& log, const config::Config& config, const Books& books, Report& report) {
  return Reconciler(log, config, books, report).Run();
}

void Compare(const Sheet& expected, const Sheet& found, std::string_view expected_are, Mismatch where, Report& report) {
  for (const auto& [cell, difference] : (expected - found).cells) {
    if (difference == event::Tally{}) continue;
    where.source = cell.source;
    where.minute = block::StartOfMinute(cell.minute);
    where.detail = absl::StrCat(expected.At(cell).count, " ", expected_are, ", ", found.At(cell).count,
                                " accounted for", difference.count == 0 ? ", but not the same events" : "");
    report.mismatches.push_back(where);
  }
}

}  // namespace oncelog::audit
