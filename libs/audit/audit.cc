#include "audit/audit.h"

#include "absl/strings/str_cat.h"
#include "audit/contents.h"
#include "audit/deep.h"
#include "audit/reconcile.h"
#include "stage/operations.h"
#include "topology/routes.h"
#include "topology/topology.h"

namespace oncelog::audit {
namespace {

// Events on a node that has not shipped them are in no ledger.
void CheckNodes(const config::Config& config, const stage::Checkpoints& cut, WallTime now, Report& report) {
  const Duration patience = (3 * config.watermark_interval) + 2s;
  for (const stage::NodeStatus& node : stage::NodesOf(cut)) {
    const v1::Checkpoint& checkpoint = cut.at(topology::RelayTask(node.node));
    if (!node.retired && now - node.watermark > patience) {
      report.incomplete.push_back(
          absl::StrCat("access node ", node.node, " has shipped nothing received after ", FormatTime(node.watermark)));
    }
    const v1::RelayState& relay = checkpoint.relay();
    if (relay.damaged_bytes() > 0 && FromMicros(relay.damage_found_at()) >= report.from) {
      report.mismatches.push_back({.stage = "access",
                                   .minute = block::StartOfMinute(block::MinuteOf(FromMicros(relay.damage_found_at()))),
                                   .detail = absl::StrCat(relay.damaged_bytes(), " bytes of the disk log of node ",
                                                          node.node, " were damaged before they were shipped")});
    }
  }
}

}  // namespace

Auditor::Auditor(stream::Log& log, Duration since, const Clock& clock)
    : log_(log), since_(since), clock_(clock), books_(std::make_unique<Books>(log)) {}

Auditor::~Auditor() = default;

absl::StatusOr<Report> Auditor::Run(const config::Config& config, bool deep) {
  const WallTime now = clock_.Now();
  std::int64_t first_minute = block::MinuteOf(now - since_);
  // Pages and queue records are written after their events came in, so those of later minutes are all still there.
  ASSIGN_OR_RETURN(const stream::Bounds ledger, log_.GetBounds({.stream = topology::kLedger}));
  if (deep || ledger.oldest > stream::Offset{0}) {
    first_minute = std::max(first_minute, block::MinuteOf(now - config.retention) + 1);
  }
  if (first_minute < books_->first_minute()) books_ = std::make_unique<Books>(log_);  // The clock went back.
  RETURN_IF_ERROR(books_->Update(first_minute));

  Report report{.from = block::StartOfMinute(first_minute)};
  CheckNodes(config, books_->cut(), now, report);
  RETURN_IF_ERROR(Reconcile(log_, config, *books_, report));
  for (const config::Flow& flow : config.flows) {
    if (deep && std::ranges::contains(report.flows, flow.name, &Balance::flow)) {
      RETURN_IF_ERROR(InspectQueue(log_, flow, *books_, report));
    }
  }
  return report;
}

absl::StatusOr<std::vector<Sighting>> Trace(stream::Log& log, const config::Config& config,
                                            std::string_view message_id) {
  topology::Routes routes(config.fanout.pools);
  RETURN_IF_ERROR(routes.Load(log));
  std::vector<std::string> of_blocks = {topology::kIngest};
  for (int lane = 0; lane < routes.lanes(); ++lane) of_blocks.push_back(routes.StreamOf(lane));
  std::vector<std::string> of_records;
  for (const config::Flow& flow : config.flows) {
    of_blocks.push_back(topology::Replays(flow.name));
    of_blocks.push_back(topology::Keyed(flow.name));
    of_blocks.push_back(topology::Staged(flow.name));
    of_records.push_back(topology::Queue(flow.name));
  }
  of_records.push_back(topology::kDead);

  std::vector<Sighting> sightings;
  const auto note = [&](const std::string& stream, const stream::Message& message, event::Fingerprint fingerprint,
                        WallTime received_at, std::string_view detail) {
    sightings.push_back({.stream = stream,
                         .partition = message.input,
                         .offset = std::to_underlying(message.offset),
                         .fingerprint = event::ToHex(fingerprint),
                         .received_at = received_at,
                         .detail = std::string(detail)});
  };
  // A flow that has never run has no streams.
  const auto unless_absent = [](const absl::Status& status) {
    return absl::IsNotFound(status) ? absl::OkStatus() : status;
  };
  for (const std::string& stream : of_blocks) {
    RETURN_IF_ERROR(
        unless_absent(VisitEntries(log, stream, [&](const stream::Message& message, const event::Entry& entry) {
          if (entry.message_id == message_id) note(stream, message, entry.fingerprint, entry.received_at, entry.name);
        })));
  }
  for (const std::string& stream : of_records) {
    RETURN_IF_ERROR(
        unless_absent(VisitDelivered(log, stream, [&](const stream::Message& message, const Delivered& record) {
          if (record.message_id != message_id || !record.fingerprint) return;
          note(stream, message, *record.fingerprint, record.received_at, record.detail);
        })));
  }
  return sightings;
}

}  // namespace oncelog::audit
