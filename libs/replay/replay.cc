#include "replay/replay.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "archive/reader.h"
#include "config/archive.h"
#include "config/join.h"
#include "record/reader.h"
#include "replay/session.h"
#include "tracking/encode.h"
#include "tracking/parser.h"

namespace oncelog::replay {
namespace {

using event::RejectedBy;

const config::Flow* FindFlow(const config::Config& config, std::string_view name) {
  const auto found = std::ranges::find(config.flows, name, &config::Flow::name);
  return found == config.flows.end() ? nullptr : &*found;
}

std::string Forgotten(const config::Flow& flow) {
  return absl::StrCat("too old for the filter of flow ", flow.name, " to tell whether its queue has had them");
}

class LetterReplay {
 public:
  LetterReplay(Session& session, const config::Config& config) : session_(session), config_(config) {}

  absl::Status Replay(const Letter& letter) {
    const absl::StatusOr<Plan> plan = PlanFor(letter);
    if (!plan.ok()) return session_.Refused(std::string(plan.status().message()));
    for (const config::Flow* flow : plan->flows) {
      // For a letter of its own flow, the filter has ruled out the earlier copies already.
      const Duration ruled_out = letter.stage == RejectedBy::kAccess ? 0s : flow->dedup_window;
      ASSIGN_OR_RETURN(const bool is_safe, session_.Remembers(*flow, letter.received_at + ruled_out));
      // What goes to a webhook passes no filter and enters no queue.
      if (!is_safe && !plan->entry.dead()) return session_.Refused(Forgotten(*flow));
    }
    for (const config::Flow* flow : plan->flows) RETURN_IF_ERROR(session_.Send(*flow, plan->entry));
    session_.Resolve(letter);
    return session_.Replayed();
  }

 private:
  struct Plan {
    event::Entry entry;
    std::vector<const config::Flow*> flows;
  };

  static absl::Status Refusal(std::string_view why) { return absl::FailedPreconditionError(why); }

  absl::StatusOr<Plan> PlanFor(const Letter& letter) {
    if (letter.cut) return Refusal("too large to have been kept whole");
    if (letter.stage == RejectedBy::kAccess) return PlanForAccess(letter);
    const config::Flow* flow = FindFlow(config_, letter.flow);
    if (flow == nullptr) return Refusal(absl::StrCat("of flow ", letter.flow, ", which is not configured"));
    if (letter.stage == RejectedBy::kFilter) return Refusal(Forgotten(*flow));
    std::optional<event::Entry> entry = records_.EntryOf(letter.event);
    if (!entry || letter.attempt == UINT16_MAX) return Refusal("not in a form that can be replayed");
    entry->attempt = letter.attempt + 1;
    if (letter.stage == RejectedBy::kJoin) entry->origin = event::Origin::kReplayToJoin;
    if (letter.stage == RejectedBy::kWebhook) {
      if (!flow->webhook) return Refusal(absl::StrCat("of the webhook of flow ", flow->name, ", which has none now"));
      entry->rejected_by = letter.stage;
    }
    return Plan{.entry = *entry, .flows = {flow}};
  }

  // Of the reasons of access, a setting mends only this one: the others lie in the event, or have changed it.
  absl::StatusOr<Plan> PlanForAccess(const Letter& letter) {
    if (letter.reason != "too_large") {
      return Refusal(absl::StrCat("rejected by access as ", letter.reason, ", which only their sender can mend"));
    }
    const config::Limits& limits = config_.access.limits;
    ASSIGN_OR_RETURN(const auto* upload,
                     tracking::Parser::OfThisThread().ParseList({&letter.event, 1}, limits.nesting));
    std::vector<tracking::Outcome> outcomes;
    ASSIGN_OR_RETURN(
        encoded_,
        tracking::Encode(*upload, {.source = letter.source, .route_type = "track", .received_at = letter.received_at},
                         limits, outcomes));
    Plan plan;
    std::string_view bytes = encoded_;
    if (!event::TakeEntry(bytes, plan.entry) || plan.entry.dead()) {
      return Refusal(absl::StrCat("still rejected by access as ", outcomes.front().reason));
    }
    for (const config::Flow& flow : config_.flows) {
      const bool wants = flow.selection.Wants(plan.entry.source, plan.entry.name) ||
                         (flow.join && flow.join->table.Wants(plan.entry.source, plan.entry.name));
      if (wants && flow.from.empty() && flow.grey.empty()) plan.flows.push_back(&flow);
    }
    return plan;
  }

  Session& session_;
  const config::Config& config_;
  record::Reader records_;
  std::string encoded_;
};

}  // namespace

absl::StatusOr<Progress> ReplayLetters(stream::Log& log, const config::Config& config, const LetterFilter& filter,
                                       const Options& options) {
  Session session(log, config, options, "replay.letters");
  RETURN_IF_ERROR(session.Start(std::nullopt));
  LetterReplay replay(session, config);
  return session.Finish(VisitOpenLetters(log, filter, [&](const Letter& letter) { return replay.Replay(letter); }));
}

absl::StatusOr<Progress> ReplayArchive(stream::Log& log, const config::Config& config, const std::string& flow,
                                       WallTime from, WallTime to, const Options& options) {
  const config::Flow* target = FindFlow(config, flow);
  if (!config.archive) return absl::FailedPreconditionError("the configuration has no `archive`");
  if (target == nullptr) return absl::NotFoundError(absl::StrCat("there is no flow ", flow, "; add it first"));
  if (!target->grey.empty()) return absl::FailedPreconditionError("the archive does not say who was in a grey cohort");
  if (!target->from.empty() && target->from != config.archive->flow) {
    return absl::FailedPreconditionError(absl::StrCat("flow ", flow, " reads flow ", target->from,
                                                      ", whose selection and steps the archive of flow ",
                                                      config.archive->flow, " has not been through"));
  }
  if (from >= to) return absl::InvalidArgumentError("the range ends before it begins");

  Session session(log, config, options, topology::ArchiveReplayTask(flow));
  RETURN_IF_ERROR(session.Start(Session::Hold{.flow = target, .at = std::max(from, WallTime())}));
  record::Reader records;
  return session.Finish(archive::Read(*config.archive, from, to, [&](std::string_view json) -> absl::Status {
    const std::optional<event::Entry> entry = records.EntryOf(json);
    if (!entry) return session.Refused("not events of a queue");
    ASSIGN_OR_RETURN(const bool is_safe, session.Remembers(*target, entry->received_at));
    if (!is_safe) return session.Refused(Forgotten(*target));
    RETURN_IF_ERROR(session.Send(*target, *entry));
    return session.Replayed();
  }));
}

}  // namespace oncelog::replay
