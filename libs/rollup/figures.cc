#include "rollup/figures.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "block/stored.h"
#include "rollup/decimal.h"
#include "rollup/weights.h"
#include "sketch/distinct.h"

namespace oncelog::rollup {
namespace {

// A percentile's bin is a number rounded to three digits: 100 to 999 in each power of ten. Bin 0 is zero.
constexpr int kBinsPerPower = 900;
constexpr int kLeastPower = -19;

int BinOf(double number) {
  if (number < 0) return -BinOf(-number);
  if (number == 0) return 0;
  const auto power = static_cast<int>(std::floor(std::log10(number)));
  const auto digits = static_cast<int>(std::lround(number / std::pow(10.0, power - 2)));
  return ((power - kLeastPower) * kBinsPerPower) + (digits - 100);
}

double NumberOfBin(int bin) {
  if (bin < 0) return -NumberOfBin(-bin);
  double number = 0;
  const std::string text = absl::StrCat(100 + (bin % kBinsPerPower), "e", (bin / kBinsPerPower) + kLeastPower - 2);
  return bin != 0 && absl::SimpleAtod(text, &number) ? number : 0;
}

Decimal NumberOf(const v1::Figure& figure) {
  return {.whole = absl::MakeInt128(figure.high(), figure.low()), .fraction = figure.fraction()};
}

void MergeNumber(Function function, Decimal number, std::uint64_t count, v1::Figure& figure) {
  if (count == 0) return;
  if (function == Function::kSum) {
    number = number + NumberOf(figure);
  } else if (figure.count() > 0) {
    number = function == Function::kMin ? std::min(number, NumberOf(figure)) : std::max(number, NumberOf(figure));
  }
  figure.set_high(absl::Int128High64(number.whole));
  figure.set_low(absl::Int128Low64(number.whole));
  figure.set_fraction(number.fraction);
}

constexpr int kLooseMembersMax = 1'024;

// Stored rows have passed a checksum, so a sketch that cannot be read is a broken invariant.
sketch::Distinct SketchOf(std::initializer_list<const v1::Figure*> figures) {
  sketch::Distinct all;
  for (const v1::Figure* figure : figures) {
    if (const absl::Status status = all.Merge(figure->sketch()); !status.ok()) Die(status.message());
    for (const std::uint64_t hash : figure->loose_members()) all.Add(hash);
  }
  return all;
}

void SetSketch(const sketch::Distinct& all, v1::Figure& figure) {
  figure.set_sketch(all.Serialize());
  figure.clear_loose_members();
}

void MergeBins(const v1::Figure& from, v1::Figure& into) {
  v1::Figure merged;
  merged.mutable_bins()->Reserve(from.bins_size() + into.bins_size());
  merged.mutable_weights()->Reserve(from.bins_size() + into.bins_size());
  for (int left = 0, right = 0; left < from.bins_size() || right < into.bins_size();) {
    const bool take_left =
        right == into.bins_size() || (left < from.bins_size() && from.bins(left) <= into.bins(right));
    const int bin = take_left ? from.bins(left) : into.bins(right);
    std::uint64_t weight = take_left ? from.weights(left++) : 0;
    if (right < into.bins_size() && into.bins(right) == bin) weight += into.weights(right++);
    merged.add_bins(bin);
    merged.add_weights(weight);
  }
  into.mutable_bins()->Swap(merged.mutable_bins());
  into.mutable_weights()->Swap(merged.mutable_weights());
}

// Counts only grow, so a member that is not among the leaders can pass them only at such a moment.
void RaiseLeader(int size, std::string_view text, std::uint64_t count, v1::Figure& figure) {
  const auto beats = [&](int place) {
    return count != figure.weights(place) ? count > figure.weights(place) : text < figure.leaders(place);
  };
  if (figure.leaders_size() == size && !beats(size - 1)) return;
  auto from = static_cast<int>(std::ranges::find(figure.leaders(), text) - figure.leaders().begin());
  if (from == size) {
    figure.set_leaders(--from, text);
  } else if (from == figure.leaders_size()) {
    figure.add_leaders(text);
    figure.add_weights(0);
  }
  figure.set_weights(from, count);
  int to = from;
  while (to > 0 && beats(to - 1)) --to;
  MoveForward(*figure.mutable_leaders(), from, to);
  MoveForward(*figure.mutable_weights(), from, to);
}

std::string RenderDouble(double number) {
  std::array<char, 128> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number, std::chars_format::fixed).ptr};
}

double Percentile(const v1::Figure& figure, int rank) {
  const std::uint64_t wanted = ((figure.count() * rank) + config::kWholeRank - 1) / config::kWholeRank;
  int place = 0;
  for (std::uint64_t seen = figure.weights(0); seen < wanted;) seen += figure.weights(++place);
  return NumberOfBin(figure.bins(place));
}

std::string RenderLeaders(const v1::Figure& figure) {
  std::string json = "[";
  for (int place = 0; place < figure.leaders_size(); ++place) {
    absl::StrAppend(&json, place == 0 ? "" : ",", R"({"value":)", JsonString(figure.leaders(place)), R"(,"count":)",
                    figure.weights(place), "}");
  }
  return json + "]";
}

}  // namespace

v1::Figures NoFigures(const Plan& plan) {
  v1::Figures figures;
  while (figures.all_size() < std::ssize(plan.measures)) figures.add_all();
  return figures;
}

absl::StatusOr<v1::Figures> ParseFigures(const Plan& plan, std::string_view value) {
  if (value.empty()) return NoFigures(plan);
  v1::Figures figures;
  RETURN_IF_ERROR(block::Parse(value, figures));
  if (figures.all_size() != std::ssize(plan.measures)) return absl::InternalError("a row does not fit its aggregate");
  return figures;
}

bool AddValue(Function function, std::string_view text, v1::Figure& figure) {
  if (function == Function::kApproxDistinct) {
    figure.add_loose_members(StableHash(text));
    if (figure.loose_members_size() >= kLooseMembersMax) SetSketch(SketchOf({&figure}), figure);
  } else if (function != Function::kCount) {
    const std::optional<Decimal> number = Decimal::Parse(text);
    if (!number) return false;
    if (function == Function::kPercentile) {
      ++WeightOf(*figure.mutable_bins(), *figure.mutable_weights(), BinOf(number->ToDouble()));
    } else {
      MergeNumber(function, *number, 1, figure);
    }
  }
  figure.set_count(figure.count() + 1);
  return true;
}

void MergeFigures(const Plan& plan, const v1::Figures& from, v1::Figures& into) {
  for (int number = 0; number < from.all_size(); ++number) {
    const Function function = plan.measures[number].function;
    const v1::Figure& source = from.all(number);
    v1::Figure& target = *into.mutable_all(number);
    if (function == Function::kSum || function == Function::kMin || function == Function::kMax) {
      MergeNumber(function, NumberOf(source), source.count(), target);
    } else if (function == Function::kApproxDistinct && source.count() > 0) {
      SetSketch(SketchOf({&target, &source}), target);
    } else if (!source.bins().empty()) {
      MergeBins(source, target);
    }
    target.set_count(target.count() + source.count());
  }
}

void RaiseMember(const Measure& measure, std::string_view text, std::uint64_t count_before, std::uint64_t count,
                 v1::Figure& figure) {
  if (count_before == 0) figure.set_count(figure.count() + 1);
  if (measure.function == Function::kTop) RaiseLeader(measure.size, text, count, figure);
}

std::string RenderValue(const Plan& plan, std::size_t value, const v1::Figures& figures) {
  const config::AggregateValue& wanted = plan.aggregate.values[value];
  const v1::Figure& figure = figures.all(plan.measure_of_value[value]);
  switch (wanted.function) {
    case Function::kCount:
    case Function::kDistinct:
      return absl::StrCat(figure.count());
    case Function::kApproxDistinct:
      return absl::StrCat(SketchOf({&figure}).Estimate());
    case Function::kTop:
      return RenderLeaders(figure);
    default:
      break;
  }
  if (figure.count() == 0) return "null";
  if (wanted.function == Function::kPercentile) return RenderDouble(Percentile(figure, wanted.rank));
  if (wanted.function != Function::kMean) return NumberOf(figure).ToString();
  return RenderDouble(NumberOf(figure).ToDouble() / static_cast<double>(figure.count()));
}

}  // namespace oncelog::rollup
