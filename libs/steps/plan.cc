#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "steps/chain.h"
#include "steps/step.h"

namespace oncelog::steps {
namespace {

// Records go through the steps a few at a time, so that they stay in the processor's cache.
constexpr std::size_t kBatchRecords = 16;
constexpr std::size_t kBatchBytesMax = 2 * kMiB;
constexpr std::size_t kArenaBytes = 128 * kKiB;

struct Planned {
  MakeStep make;
  std::optional<condition::Condition> only_if;
};

// Uses the same first block again after each Clear.
class ReusedArena {
 public:
  Arena& get() { return resource_; }
  void Clear() { resource_.release(); }

 private:
  std::vector<std::byte> first_block_{kArenaBytes};
  Arena resource_{first_block_.data(), first_block_.size()};
};

class StepChain final : public Chain {
 public:
  explicit StepChain(std::span<const Planned> planned) {
    for (const Planned& one : planned) {
      links_.push_back({.step = one.make(), .only_if = one.only_if});
      batch_ = std::max(batch_, links_.back().step->batch());
    }
  }

  absl::Status Run(std::span<Item> items) override {
    output_.Clear();
    while (!items.empty()) {
      TakeBatch(items);
      for (Link& link : links_) RETURN_IF_ERROR(Apply(link));
      for (Record& record : records_) record.Finish(output_.get());
    }
    return absl::OkStatus();
  }

 private:
  struct Link {
    std::unique_ptr<Step> step;
    std::optional<condition::Condition> only_if;
  };

  void TakeBatch(std::span<Item>& items) {
    records_.clear();
    nodes_.Clear();
    for (std::size_t bytes = 0; !items.empty() && records_.size() < batch_ && bytes < kBatchBytesMax;) {
      bytes += items.front().entry.body.size();
      records_.emplace_back(items.front(), scratch_);
      items = items.subspan(1);
    }
  }

  absl::Status Apply(Link& link) {
    chosen_.clear();
    for (Record& record : records_) {
      if (record.kept() && (!link.only_if || record.Meets(*link.only_if))) chosen_.push_back(&record);
    }
    RETURN_IF_ERROR(link.step->Prepare(chosen_));
    for (Record* record : chosen_) link.step->Apply(*record);
    return absl::OkStatus();
  }

  std::vector<Link> links_;
  std::size_t batch_ = kBatchRecords;
  ReusedArena nodes_;
  ReusedArena output_;
  Scratch scratch_{.arena = nodes_.get()};
  std::vector<Record> records_;
  std::vector<Record*> chosen_;
};

class StepPlan final : public Plan {
 public:
  absl::Status Add(const config::Step& step, const config::Flow& flow) {
    Planned planned;
    ASSIGN_OR_RETURN(planned.make, std::visit([&flow](const auto& one) { return LoadStep(one, flow); }, step.action));
    if (!step.only_if.empty()) {
      ASSIGN_OR_RETURN(planned.only_if, condition::Condition::Parse(step.only_if));
    }
    const bool is_joined = !from_join_.empty() || std::holds_alternative<config::step::JoinPlace>(step.action);
    (is_joined ? from_join_ : before_join_).push_back(std::move(planned));
    return absl::OkStatus();
  }

  std::unique_ptr<Chain> MakeChain(Part part) override {
    const std::vector<Planned>& planned = part == Part::kBeforeJoin ? before_join_ : from_join_;
    return planned.empty() ? nullptr : std::make_unique<StepChain>(planned);
  }

 private:
  std::vector<Planned> before_join_;
  std::vector<Planned> from_join_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<Plan>> Plan::Load(const config::Flow& flow) {
  auto plan = std::make_shared<StepPlan>();
  if (!flow.steps) return plan;
  for (int index = 0; const config::Step& step : flow.steps->list) {
    RETURN_IF_ERROR(While(absl::StrCat("steps[", index++, "]"), plan->Add(step, flow)));
  }
  return plan;
}

}  // namespace oncelog::steps
