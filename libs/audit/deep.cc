#include "audit/deep.h"

#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "audit/contents.h"
#include "audit/in_flight.h"
#include "audit/reconcile.h"
#include "topology/topology.h"

namespace oncelog::audit {
namespace {

// Events are held one by one only for cells in doubt, and only this many.
constexpr std::uint64_t kSuspectEventsMax = 4'000'000;
constexpr std::size_t kListedEventsMax = 10'000;

Cell CellOf(const auto& record) {
  return {.minute = block::MinuteOf(record.received_at), .source = std::string(record.source)};
}

class Inspector {
 public:
  Inspector(stream::Log& log, const config::Flow& flow, const Books& books, Report& report)
      : log_(log), flow_(flow), books_(books), report_(report), queue_(topology::Queue(flow.name)) {}

  absl::Status Run() {
    const Sheet delivered = books_.Sum(absl::StrCat("filter.", flow_.name, "."), v1::LedgerLine::TERM_DELIVERED);
    ASSIGN_OR_RETURN(Sheet queued, AddUpQueue());
    ChooseSuspects(delivered, queued);
    if (suspects_.empty()) return absl::OkStatus();

    // In this order each stream holds at least what the one before it showed.
    RETURN_IF_ERROR(CollectQueued());
    RETURN_IF_ERROR(CollectStaged());
    if (!lossy_.empty()) RETURN_IF_ERROR(CollectAccepted());
    for (const Cell& cell : suspects_) queued.cells[cell] = {};
    for (const auto& [key, event] : events_) {
      const bool after_cut = event.staged && !event.due;
      for (int copy = after_cut ? 1 : 0; copy < event.queued; ++copy)
        queued.cells[*event.cell] += event::Tally::Of(key);
    }
    for (const Cell& cell : passed_over_) queued.cells[cell] = delivered.At(cell);
    Compare(delivered, queued, "delivered", {.stage = "queue", .flow = flow_.name}, report_);
    absl::erase_if(events_, [&](const auto& item) {
      const Cell& cell = *item.second.cell;
      return queued.At(cell) == delivered.At(cell) && !lossy_.contains(cell);
    });
    return ListStrays();
  }

 private:
  struct Event {
    const Cell* cell = nullptr;
    std::string message_id;
    int queued = 0;
    bool staged = false;
    bool due = false;  // The filter has dealt with it, or would have.
  };

  absl::StatusOr<Sheet> AddUpQueue() {
    Sheet queued;
    RETURN_IF_ERROR(VisitDelivered(log_, queue_, [&](const stream::Message& message, const Delivered& record) {
      if (record.fingerprint) {
        queued.cells[CellOf(record)] += event::Tally::Of(*record.fingerprint);
      } else if (List("foreign", "", record.message_id)) {
        report_.mismatches.push_back({.stage = "queue",
                                      .flow = flow_.name,
                                      .minute = report_.from,
                                      .detail = absl::StrCat("no filter wrote the record at ", queue_, "/",
                                                             message.input, "@", std::to_underlying(message.offset))});
      }
    }));
    queued.TakeThrough(books_.first_minute() - 1);
    return queued;
  }

  void ChooseSuspects(const Sheet& delivered, const Sheet& queued) {
    for (const Mismatch& mismatch : report_.mismatches) {
      if (mismatch.source.empty() || (!mismatch.flow.empty() && mismatch.flow != flow_.name)) continue;
      lossy_.insert({.minute = block::MinuteOf(mismatch.minute), .source = mismatch.source});
    }
    std::set<Cell> doubtful = lossy_;
    for (const auto& [cell, difference] : (delivered - queued).cells) {
      if (difference != event::Tally{}) doubtful.insert(cell);
    }
    for (std::uint64_t events = 0; const Cell& cell : doubtful) {
      (events < kSuspectEventsMax ? suspects_ : passed_over_).insert(cell);
      events += std::max(delivered.At(cell).count, queued.At(cell).count);
    }
    if (passed_over_.empty()) return;
    report_.incomplete.push_back(absl::StrCat("the queue of ", flow_.name,
                                              " has too many events in doubt to inspect those from ",
                                              FormatTime(block::StartOfMinute(passed_over_.begin()->minute)), " on"));
  }

  Event* Suspect(event::Fingerprint fingerprint, const auto& record) {
    const auto cell = suspects_.find(CellOf(record));
    if (cell == suspects_.end()) return nullptr;
    return &events_.try_emplace(Key{fingerprint, &*cell}, &*cell, std::string(record.message_id)).first->second;
  }

  absl::Status CollectQueued() {
    return VisitDelivered(log_, queue_, [&](const stream::Message&, const Delivered& record) {
      if (Event* event = record.fingerprint ? Suspect(*record.fingerprint, record) : nullptr) ++event->queued;
    });
  }

  absl::Status CollectStaged() {
    const std::string staged = topology::Staged(flow_.name);
    ASSIGN_OR_RETURN(std::vector<stream::Position> read_to, stream::StartOf(log_, staged));
    for (stream::Position& position : read_to) {
      position =
          ReadingPosition(books_, topology::FilterTask(flow_.name, position.partition.index), position.partition);
    }
    return VisitEntries(log_, staged, [&](const stream::Message& message, const event::Entry& entry) {
      if (Event* event = Suspect(entry.fingerprint, entry)) {
        event->staged = true;
        event->due |= message.offset < read_to.at(message.input).next;
      }
    });
  }

  absl::Status CollectAccepted() {
    WallTime watermark = WallTime::max();
    for (const auto& [task, checkpoint] : books_.cut()) {
      if (checkpoint.has_filter() && topology::FlowOfTask(task) == flow_.name) {
        watermark = std::min(watermark, FromMicros(checkpoint.watermark()));
      }
    }
    return VisitEntries(log_, topology::kIngest, [&](const stream::Message&, const event::Entry& entry) {
      if (entry.dead() || entry.received_at >= watermark || !lossy_.contains(CellOf(entry)) ||
          !flow_.selection.Wants(entry.source, entry.name)) {
        return;
      }
      if (Event* event = Suspect(entry.fingerprint, entry)) event->due = true;
    });
  }

  absl::Status ListStrays() {
    std::map<event::Fingerprint, std::string> missing;
    for (const auto& [key, event] : events_) {
      if (event.queued == 0 && event.due) missing[key] = event.message_id;
      if (event.queued > 1) List("doubled", event::ToHex(key), event.message_id);
      if (event.queued == 1 && !event.staged && !event.due) List("foreign", event::ToHex(key), event.message_id);
    }
    // A repeat's first copy may lie in another minute, or among the dead letters.
    for (const std::string& stream : {queue_, topology::kDead}) {
      RETURN_IF_ERROR(VisitDelivered(log_, stream, [&](const stream::Message& message, const Delivered& record) {
        if (record.fingerprint && (stream == queue_ || message.record.key == flow_.name))
          missing.erase(*record.fingerprint);
      }));
    }
    for (const auto& [fingerprint, message_id] : missing) List("missing", event::ToHex(fingerprint), message_id);
    return absl::OkStatus();
  }

  bool List(std::string problem, std::string fingerprint, std::string_view message_id) {
    if (report_.events.size() >= kListedEventsMax) return false;
    report_.events.push_back({.flow = flow_.name,
                              .problem = std::move(problem),
                              .fingerprint = std::move(fingerprint),
                              .message_id = std::string(message_id)});
    return true;
  }

  // A repeat in another minute is another entry.
  struct Key : event::Fingerprint {
    const Cell* cell;

    friend bool operator==(const Key&, const Key&) = default;
    template <class Hash>
    friend Hash AbslHashValue(Hash hash, const Key& key) {
      return Hash::combine(std::move(hash), key.low, key.cell);
    }
  };

  stream::Log& log_;
  const config::Flow& flow_;
  const Books& books_;
  Report& report_;
  const std::string queue_;
  std::set<Cell> lossy_;  // Events went missing before the queue.
  std::set<Cell> suspects_;
  std::set<Cell> passed_over_;
  absl::flat_hash_map<Key, Event> events_;
};

}  // namespace

absl::Status InspectQueue(stream::Log& log, const config::Flow& flow, const Books& books, Report& report) {
  return Inspector(log, flow, books, report).Run();
}

}  // namespace oncelog::audit
