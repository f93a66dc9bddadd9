#include "cli/trial.h"

#include <simdjson.h>

#include <algorithm>
#include <array>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace oncelog::cli {
namespace {

// The bits of an event's fate.
constexpr std::uint8_t kArrived = 1;
constexpr std::uint8_t kDoubled = 2;
constexpr std::uint8_t kChanged = 4;

// As JSON. The counts share no factor, so that every name meets every value.
constexpr auto kNames = std::to_array<std::string_view>({
    R"("Order Completed")",
    R"("page_view")",
    R"("订单 完成")",
    R"("../x")",
    R"("a.b/c*d")",
    R"("Said \"hi\"")",
    R"("🛒")",
});
constexpr auto kValues = std::to_array<std::string_view>({
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
    "9007199254740993",
    "0.1",
    "-1.5e-300",
    R"("line\nbreak\ttab \\ \" \u0000 \u2028")",
    R"("naïve 日本語 \ud83d\ude00")",
    R"("")",
    "[null,true,false,[],{}]",
    R"({"a":{"b":[1,{"fingerprint":"x","writeKey":"y"}]},"":0})",
});

bool HasAllMembers(simdjson::dom::element record, simdjson::dom::object sent) {
  for (const auto [name, value] : sent) {
    simdjson::dom::element found;
    if (record[name].get(found) != simdjson::SUCCESS || simdjson::minify(found) != simdjson::minify(value))
      return false;
  }
  return true;
}

}  // namespace

struct Trial::Parsers {
  simdjson::dom::parser record;
  simdjson::dom::parser sent;
};

Trial::Trial(std::uint64_t run, std::size_t events)
    : id_prefix_(absl::StrCat("verify-", absl::Hex(run), "-")), fates_(events), parsers_(std::make_unique<Parsers>()) {}

Trial::~Trial() = default;

std::string Trial::Id(std::size_t number) const { return absl::StrCat(id_prefix_, number); }

std::string Trial::Event(std::size_t number) const {
  return absl::StrCat(R"({"type":"track","messageId":")", Id(number), R"(",")",
                      number % 3 == 0 ? "anonymousId" : "userId", R"(":"user-)", number % 101, R"(","event":)",
                      kNames[number % kNames.size()], R"(,"properties":{"number":)", number, R"(,"value":)",
                      kValues[number % kValues.size()], "}}");
}

void Trial::Observe(std::string_view lines) {
  for (const std::string_view record : absl::StrSplit(lines, '\n', absl::SkipEmpty())) ObserveRecord(record);
}

void Trial::ObserveRecord(std::string_view record) {
  // A record that is too damaged to show its id leaves its event lost.
  simdjson::dom::element parsed;
  std::string_view id;
  std::size_t number = 0;
  if (parsers_->record.parse(record.data(), record.size()).get(parsed) != simdjson::SUCCESS ||
      parsed["messageId"].get(id) != simdjson::SUCCESS || !absl::ConsumePrefix(&id, id_prefix_) ||
      !absl::SimpleAtoi(id, &number) || number >= fates_.size()) {
    return;
  }
  std::uint8_t& fate = fates_[number];
  if (fate == 0) ++arrived_;
  fate |= fate == 0 ? kArrived : kDoubled;
  const std::string sent = Event(number);
  if (!HasAllMembers(parsed, parsers_->sent.parse(sent).get_object().value())) fate |= kChanged;
}

Trial::Tally Trial::Count() const {
  const auto count = [this](std::uint8_t bit) {
    return static_cast<std::size_t>(std::ranges::count_if(fates_, [bit](std::uint8_t fate) { return fate & bit; }));
  };
  Tally tally = {.lost = fates_.size() - arrived_, .doubled = count(kDoubled), .changed = count(kChanged)};
  const auto wrong = std::ranges::find_if(fates_, [](std::uint8_t fate) { return fate != kArrived; });
  if (wrong != fates_.end()) {
    const std::string_view found_as = (*wrong & kChanged) != 0 ? " was changed" : " arrived more than once";
    tally.example = absl::StrCat(Id(wrong - fates_.begin()), *wrong == 0 ? " did not arrive" : found_as);
  }
  return tally;
}

}  // namespace oncelog::cli
