#include "monitor/monitor.h"

#include <algorithm>
#include <ranges>

#include "base/logging.h"

namespace oncelog::monitor {
namespace {

constexpr std::string_view kNoVersion = "none";
constexpr int kSoundingsPerSpan = 8;

bool IsTraffic(const block::Group& group) { return !group.rejected && group.source != event::kVerifySource; }

Duration SoundingSpacing(const config::Monitor& settings) {
  return std::min<Duration>(1s, std::min(settings.max_lag, settings.alerts.window) / kSoundingsPerSpan);
}

}  // namespace

Monitor::Monitor(const runtime::Context& context, std::function<std::shared_ptr<const Rules>()> latest_rules)
    : context_(context), latest_rules_(std::move(latest_rules)), rules_(latest_rules_()) {}

absl::Status Monitor::Assign(const std::set<int>& partitions) {
  if (std::ranges::equal(std::views::keys(pickers_), partitions)) return absl::OkStatus();
  Finish();
  pickers_.clear();
  partitions_.Set(0);
  lag_seconds_.Set(0);
  rates_.ForgetTrends();
  if (partitions.empty()) return absl::OkStatus();

  // A sole copy that stalled loses its partitions and gets them back. Nobody read them meanwhile: that is a skip.
  if (partitions == intake_partitions_ && std::cmp_equal(partitions.size(), context_.config.fanout.partitions)) {
    RETURN_IF_ERROR(SkipAhead());
  } else {
    ASSIGN_OR_RETURN(intake_, Intake::Open(context_.log, context_.clock, partitions));
    intake_partitions_ = partitions;
    rates_.Interrupt(intake_->caught_up_at(), *rules_);
  }
  for (const int partition : partitions) pickers_[partition] = std::make_unique<Picker>(context_, rules_, partition);
  partitions_.Set(static_cast<double>(partitions.size()));
  return absl::OkStatus();
}

absl::Status Monitor::Turn(Duration wait) {
  AdoptRules();
  const auto lag = [this] { return context_.clock.Steady() - intake_->caught_up_at(); };
  lag_seconds_.Set(ToSeconds(lag()));
  if (lag() > rules_->settings.max_lag) RETURN_IF_ERROR(SkipAhead());
  const absl::Status read = intake_->Read(wait, std::bind_front(&Monitor::OnBlock, this));
  RETURN_IF_ERROR(absl::IsOutOfRange(read) ? SkipAhead() : read);
  RETURN_IF_ERROR(intake_->Sound(SoundingSpacing(rules_->settings)));
  rates_.Advance(intake_->caught_up_at(), lag(), *rules_);
  Write(false);
  return absl::OkStatus();
}

void Monitor::AdoptRules() {
  const std::shared_ptr<const Rules> earlier = std::exchange(rules_, latest_rules_());
  if (earlier == rules_ || earlier->settings == rules_->settings) return;
  Finish();
  for (auto& [partition, picker] : pickers_) picker = std::make_unique<Picker>(context_, rules_, partition);
}

absl::Status Monitor::SkipAhead() {
  RETURN_IF_ERROR(intake_->SkipAhead());
  rates_.Interrupt(intake_->caught_up_at(), *rules_);
  skips_.Increment();
  logging::Warn("the monitor fell behind and skipped ahead");
  return absl::OkStatus();
}

void Monitor::OnBlock(int partition, const v1::Block& block, std::uint64_t missed) {
  AdoptRules();
  Picker& picker = *pickers_.at(partition);
  skipped_.Increment(static_cast<double>(missed));
  picker.NoteSkipped(missed);
  for (const v1::Frame& frame : block.frames()) OnFrame(frame, picker);
}

void Monitor::OnFrame(const v1::Frame& frame, Picker& picker) {
  bool needed = false;
  for (const block::Group& group : block::GroupsOf(frame) | std::views::filter(IsTraffic)) {
    rates_.AddName(group.source, group.name, static_cast<double>(group.tally.count), *rules_);
    needed = needed || picker.Needs(group.source);
  }
  const auto events = static_cast<double>(block::TallyOfFrame(frame).count);
  const std::optional<double> weight =
      sampler_.Pick(frame.plain_bytes(), rules_->settings.version_sample, context_.clock.Steady());
  const auto items = needed || weight ? unpacker_.Unpack(frame) : std::span<const block::Unpacked>();
  (items.ok() ? read_ : skipped_).Increment(events);
  for (const block::Unpacked& item : items.value_or(std::span<const block::Unpacked>())) {
    if (!IsTraffic(unpacker_.groups()[item.group])) continue;
    if (needed) picker.Take(item);
    if (!weight) continue;
    subject_.Reset(item.entry.body);
    const std::string_view version = subject_.Text(rules_->version_field).value_or("");
    rates_.AddVersion(item.entry.source, version.empty() ? kNoVersion : version, *weight, *rules_);
  }
}

void Monitor::Write(bool last) {
  // A last write may come in the middle of a block, whose watermark does not hold yet.
  for (auto& [partition, picker] : pickers_) picker->Write(last ? std::nullopt : intake_->WatermarkOf(partition), last);
}

}  // namespace oncelog::monitor
