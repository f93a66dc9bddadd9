#include "monitor/picker.h"

#include <algorithm>

#include "event/record.h"
#include "oncelog/v1/grey.pb.h"
#include "topology/topology.h"

namespace oncelog::monitor {
namespace {

constexpr int kRangeBits = 1;  // A grey flow with the default two partitions moves such frames unopened.
constexpr Duration kWriteSpacingMin = 100ms;
constexpr std::size_t kTransactionBytes = 8 * kMiB;
constexpr int kPagesPerWindow = 720;

}  // namespace

Picker::Picker(const runtime::Context& context, std::shared_ptr<const Rules> rules, int partition)
    : context_(context),
      rules_(std::move(rules)),
      partition_(partition),
      outlet_(context.log, context.clock, partition, topology::MonitorStreams(context.config.fanout, rules_->settings)),
      packer_(kRangeBits, v1::Frame::CODEC_ZSTD, std::bind_front(&stage::Outbox::Send, &outbox_)),
      vip_output_(outbox_.AddRecordOutput({.stream = topology::kVip})),
      page_output_(outbox_.AddRecordOutput({.stream = topology::kCohorts, .index = partition})),
      page_from_(context.clock.Now()) {
  for (const grey::Cohort& cohort : rules_->cohorts) {
    outbox_.AddBlockOutput({.stream = topology::Grey(cohort.name()), .index = partition}, {});
    grey_.push_back({.cohort = &cohort,
                     .picked = &metrics::GetCounter("monitor_grey_events_total", "Events of a rule's cohort",
                                                    {{"rule", cohort.name()}})});
    reads_fields_ |= cohort.reads_fields();
  }
}

bool Picker::Needs(std::string_view source) const {
  return !rules_->vip.empty() ||
         std::ranges::any_of(grey_, [source](const Rule& rule) { return rule.cohort->Covers(source); });
}

void Picker::Take(const block::Unpacked& item) {
  const event::Entry& entry = item.entry;
  const bool is_vip = rules_->vip.contains(entry.user);
  record_.clear();
  if (is_vip || reads_fields_) event::AppendQueueRecord(record_, entry);
  subject_.Reset(record_);
  if (is_vip) {
    outbox_.Append(vip_output_, {.key = entry.user, .value = record_});
    vip_events_.Increment();
    ++pending_;
  }
  for (int lane = 0; lane < std::ssize(grey_); ++lane) {
    Rule& rule = grey_[lane];
    if (!rule.cohort->Covers(entry.source)) continue;
    const bool in_cohort = rule.cohort->Has(entry.user, subject_);
    rule.census.Add(in_cohort, entry.name, entry.user);
    if (!in_cohort) continue;
    packer_.Add(lane, entry, item.encoded);
    rule.picked->Increment();
    ++pending_;
  }
}

void Picker::Write(std::optional<WallTime> watermark, bool last) {
  if (rules_->vip.empty() && grey_.empty()) return;
  const SteadyTime now = context_.clock.Steady();
  const Duration spacing =
      pending_ > 0 ? std::max(context_.config.commit_interval, kWriteSpacingMin) : context_.config.watermark_interval;
  if (!last && now - written_at_ < spacing && outbox_.bytes() < kTransactionBytes) return;
  written_at_ = now;
  const Duration window = rules_->settings.report_window;
  if (last || now - paged_at_ >= std::max(window / kPagesPerWindow, context_.config.watermark_interval)) {
    paged_at_ = now;
    TurnPages();
  }
  SealBlocks(watermark);
  outlet_.Write(outbox_.TakeBatch(), std::exchange(pending_, 0));
  outbox_.Clear();
  if (!last && !grey_.empty()) outlet_.TrimPages(window);
}

// Each transaction ends with a farewell, so a grey flow expects nothing of the next: whichever monitor writes it,
// after whatever loss, there is no gap to halt at and no absent writer to wait for.
void Picker::SealBlocks(std::optional<WallTime> watermark) {
  packer_.Flush();
  v1::Block header;
  header.set_writer(topology::MonitorTask(partition_));
  header.set_written_at(ToMicros(context_.clock.Now()));
  v1::Block mark;
  mark.set_farewell(v1::Block::FAREWELL_CLEAN);
  if (watermark) mark.set_watermark(ToMicros(*watermark));
  outbox_.Seal(header, &mark);
}

void Picker::TurnPages() {
  const WallTime now = context_.clock.Now();
  for (Rule& rule : grey_) {
    v1::CohortPage page;
    page.set_definition(rule.cohort->definition());
    page.set_from(ToMicros(page_from_));
    page.set_to(ToMicros(now));
    page.set_skipped(skipped_);
    std::exchange(rule.census, {}).Save(page);
    outbox_.Append(page_output_, {.key = rule.cohort->name(), .value = block::Serialize(page)});
  }
  page_from_ = now;
  skipped_ = 0;
}

}  // namespace oncelog::monitor
