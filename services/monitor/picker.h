#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "block/packer.h"
#include "grey/census.h"
#include "monitor/outlet.h"
#include "monitor/rules.h"
#include "runtime/service.h"
#include "stage/outbox.h"

namespace oncelog::monitor {

// Picks the VIP and grey events of one partition of `ingest`, and writes them and the grey report's pages.
class Picker {
 public:
  Picker(const runtime::Context& context, std::shared_ptr<const Rules> rules, int partition);

  // Whether any rule has to see the source's events.
  bool Needs(std::string_view source) const;
  void Take(const block::Unpacked& item);
  void NoteSkipped(std::uint64_t events) { skipped_ += events; }

  // Writes what is due; with `last`, everything.
  void Write(std::optional<WallTime> watermark, bool last);

 private:
  struct Rule {
    const grey::Cohort* cohort = nullptr;
    metrics::Counter* picked = nullptr;
    grey::Census census;
  };

  void SealBlocks(std::optional<WallTime> watermark);
  void TurnPages();

  const runtime::Context& context_;
  const std::shared_ptr<const Rules> rules_;
  const int partition_;
  Outlet outlet_;
  stage::Outbox outbox_;
  block::Packer packer_;
  std::vector<Rule> grey_;  // A rule's place is its lane in the packer and its block output.
  bool reads_fields_ = false;
  int vip_output_ = 0;
  int page_output_ = 0;
  metrics::Counter& vip_events_ = metrics::GetCounter("monitor_vip_events_total", "Events of VIP users");

  std::uint64_t pending_ = 0;
  std::uint64_t skipped_ = 0;
  SteadyTime written_at_;
  SteadyTime paged_at_;
  WallTime page_from_;

  std::string record_;
  condition::Subject subject_;
};

}  // namespace oncelog::monitor
