#include "strategy/stretch.h"

#include <algorithm>
#include <ranges>

#include "event/record.h"
#include "strategy/event_encoder.h"

namespace oncelog::strategy {
namespace {

constexpr std::size_t kShelvedMax = 256;

bool BelongsInFeed(const event::Entry& entry) {
  return !entry.dead() && entry.origin == event::Origin::kLive && entry.source != event::kVerifySource;
}

// One event on its way past the recipients. Each costly step is done at most once, and only if someone needs it.
class Offer {
 public:
  explicit Offer(const event::Entry& entry) : entry_(entry) {}

  bool IsFor(const Recipient& recipient) {
    const Subscription& subscription = *recipient.subscription;
    const Interest& interest = subscription.interest();
    return interest.selection.Wants(entry_.source, entry_.name) && interest.scope.Wants(entry_.source, entry_.name) &&
           (!recipient.members || OwnerAmong(*recipient.members) == subscription.member()) &&
           (interest.where.empty() || subscription.condition().Matches(subject()));
  }

  const EncodedEvent& encoded() {
    if (!encoded_) encoded_ = std::make_shared<const std::string>(EncodeEvent(entry_));
    return encoded_;
  }

 private:
  MemberId OwnerAmong(const std::vector<MemberId>& members) {
    if (std::exchange(members_, &members) != &members) owner_ = OwnerOf(entry_.user, members);
    return owner_;
  }

  condition::Subject& subject() {
    thread_local std::string record;
    thread_local condition::Subject subject;
    if (!std::exchange(rendered_, true)) {
      record.clear();
      event::AppendQueueRecord(record, entry_);
      subject.Reset(record);
    }
    return subject;
  }

  const event::Entry& entry_;
  EncodedEvent encoded_;
  const std::vector<MemberId>* members_ = nullptr;
  MemberId owner_{};
  bool rendered_ = false;
};

}  // namespace

bool Stretch::Continues(wal::Position position) const {
  if (position == from) return true;
  const std::uint64_t first = from.segment == to.segment ? from.offset : 0;
  // Where a stretch begins is not known if records before it are gone.
  return !skipped && position.segment == to.segment && position.offset >= first && position.offset < to.offset;
}

std::size_t Stretch::bytes() const {
  std::size_t bytes = 0;
  for (const Record& record : records) bytes += record.entries.size();
  return bytes;
}

void Shelf::Add(std::shared_ptr<const Stretch> stretch) {
  bytes_ += stretch->bytes();
  stretches_.push_back(std::move(stretch));
  while (bytes_ > bytes_max_ || stretches_.size() > kShelvedMax) {
    bytes_ -= stretches_.front()->bytes();
    stretches_.pop_front();
  }
}

std::shared_ptr<const Stretch> Shelf::At(wal::Position position) const {
  const auto found = std::ranges::find_last_if(stretches_, [&](const auto& one) { return one->Continues(position); });
  return found.empty() ? nullptr : found.front();
}

std::size_t Distribute(NodeKey node, const Stretch& stretch, wal::Position after,
                       std::span<const Recipient> recipients) {
  std::vector<std::vector<EncodedEvent>> chosen(recipients.size());
  bool skipped = stretch.skipped;
  std::size_t count = 0;
  for (const Stretch::Record& record : stretch.records) {
    if (after.segment == stretch.to.segment && record.end <= after.offset) continue;
    event::Entry entry;
    for (std::string_view rest = record.entries; !rest.empty();) {
      if (!event::TakeEntry(rest, entry)) {
        skipped = true;
        break;
      }
      if (!BelongsInFeed(entry)) continue;
      ++count;
      Offer offer(entry);
      for (const auto [recipient, events] : std::views::zip(recipients, chosen)) {
        if (offer.IsFor(recipient)) events.push_back(offer.encoded());
      }
    }
  }
  for (const auto [recipient, events] : std::views::zip(recipients, chosen)) {
    recipient.subscription->Put({.node = node,
                                 .end = {.position = stretch.to, .members = recipient.members},
                                 .events = std::move(events),
                                 .skipped = skipped});
  }
  return count;
}

}  // namespace oncelog::strategy
