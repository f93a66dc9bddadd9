#include "rollup/combiner.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "rollup/decimal.h"
#include "rollup/keys.h"

namespace oncelog::rollup {
namespace {

using Kind = condition::Value::Kind;

constexpr std::size_t kPendingBytes = 256;
constexpr std::size_t kFigureBytes = sizeof(v1::Figure) + 32;
constexpr std::size_t kBinBytes = 24;
constexpr std::size_t kMemberBytes = 80;
constexpr int kPartialMembersMax = 256;

// The empty path stands for the user.
condition::Path PathOf(const std::string& field) {
  return field.empty() || field == config::kUserField ? condition::Path() : *condition::ParsePath(field);
}

// 1.0 and 1 are one number, as are -0 and 0. Nothing if the text as written will do.
std::optional<std::string> Respelled(condition::Value value) {
  const bool may_differ = value.kind == Kind::kNumber && value.text.find_first_of(".eE-") != std::string_view::npos;
  return (may_differ ? Decimal::Parse(value.text) : std::nullopt).transform(&Decimal::ToString);
}

}  // namespace

Combiner::Combiner(const Plan& plan) : plan_(plan) {
  if (!plan.aggregate.where.empty()) where_ = *condition::Condition::Parse(plan.aggregate.where);
  for (const std::string& field : plan.aggregate.by) by_.push_back(PathOf(field));
  for (const Measure& measure : plan.measures) measured_.push_back(PathOf(measure.field));
}

void Combiner::Add(std::string_view user, std::string_view queue_record) {
  subject_.Reset(queue_record);
  user_ = user;
  if (!where_.Matches(subject_)) {
    ++counts_.filtered;
    return;
  }
  const std::optional<Seconds> window = WindowOfEvent();
  if (!window) {
    ++counts_.unreadable;
    return;
  }
  scratch_.clear();
  scratch_ += KeyOf(Cell::kRow, *window);
  AppendGroup(scratch_);
  const auto [place, is_new] = pending_.try_emplace(scratch_);
  Pending& pending = place->second;
  if (is_new) {
    *pending.partial.mutable_figures() = NoFigures(plan_);
    bytes_ += kPendingBytes + scratch_.size() + (kFigureBytes * measured_.size());
  }
  pending.partial.set_events(pending.partial.events() + 1);
  for (int number = 0; number < std::ssize(measured_); ++number) AddMeasure(number, pending);
}

condition::Value Combiner::Read(const condition::Path& field) {
  condition::Value value;
  if (field.empty()) return user_.empty() ? value : condition::Value{.kind = Kind::kString, .text = user_};
  const bool found = subject_.Any(field, [&value](condition::Value one) {
    value = one;
    return true;
  });
  if (value.kind == Kind::kContainer) value.text = value.json;
  return found ? value : condition::Value();
}

// A queue's times are in UTC, and windows begin at whole minutes, so a minute is parsed once.
std::optional<Seconds> Combiner::WindowAt(const condition::Path& time_field) {
  const std::string_view minute = Read(time_field).text.substr(0, std::string_view("2027-01-01T00:00").size());
  if (const auto known = window_by_minute_.find(minute); known != window_by_minute_.end()) return known->second;
  const std::optional<Seconds> time = plan_.calendar.Parse(absl::StrCat(minute, ":00Z"));
  if (!time) return std::nullopt;
  bytes_ += kMemberBytes;
  return window_by_minute_[minute] = plan_.calendar.StartOf(*time);
}

std::optional<Seconds> Combiner::WindowOfEvent() {
  static const condition::Path kTimestamp = {"timestamp"};
  static const condition::Path kReceivedAt = {"receivedAt"};
  if (plan_.calendar.tumbling()) return WindowAt(kTimestamp);
  // The last N days end today, and nothing happened later than it was received.
  return plan_.calendar.rolling() ? std::min(WindowAt(kTimestamp), WindowAt(kReceivedAt)) : 0;
}

void Combiner::AppendGroup(std::string& key) {
  std::string kinds;
  for (const condition::Path& field : by_) {
    const condition::Value value = Read(field);
    const std::optional<std::string> number = Respelled(value);
    const std::string_view written = value.kind == Kind::kNull ? "null" : value.text;
    AppendGroupText(key, number ? *number : written);
    // An object keeps its line breaks, and a cut one is no JSON, so both become strings.
    AppendGroupKind(kinds,
                    value.kind == Kind::kString || value.kind == Kind::kContainer || value.text.size() > kTextBytesMax);
  }
  key += kinds;
}

void Combiner::AddMeasure(int number, Pending& pending) {
  const Measure& measure = plan_.measures[number];
  const condition::Value value =
      measure.field.empty() ? condition::Value{.kind = Kind::kBool} : Read(measured_[number]);
  if (value.kind == Kind::kNull) return;
  if (measure.has_members()) {
    scratch_.assign(1, static_cast<char>(number));
    const std::optional<std::string> respelled = Respelled(value);
    AppendBounded(scratch_, respelled ? *respelled : value.text);
    if (++pending.members[scratch_] == 1) bytes_ += kMemberBytes + scratch_.size();
    return;
  }
  v1::Figure& figure = *pending.partial.mutable_figures()->mutable_all(number);
  const int bins_before = figure.bins_size();
  if (!AddValue(measure.function, value.text, figure)) ++counts_.not_numbers;
  bytes_ += kBinBytes * (figure.bins_size() - bins_before);
  if (figure.sketch().empty() && !figure.loose_members().empty()) bytes_ += kBinBytes;
}

void Combiner::Drain(const std::function<void(v1::Partial)>& take) {
  const auto hand_over = [&take](std::string_view key, v1::Partial& partial) {
    partial.set_window(WindowOfKey(key));
    partial.set_group(GroupOfRowKey(key));
    take(std::exchange(partial, {}));
  };
  for (auto& [key, pending] : pending_) {
    for (const auto& [member, count] : pending.members) {
      if (pending.partial.members_size() == kPartialMembersMax) hand_over(key, pending.partial);
      pending.partial.add_members(member);
      pending.partial.add_member_counts(count);
    }
    hand_over(key, pending.partial);
  }
  pending_.clear();
  window_by_minute_.clear();
  bytes_ = 0;
}

}  // namespace oncelog::rollup
