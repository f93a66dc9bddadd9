#include "rollup/query.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "rollup/decimal.h"

namespace oncelog::rollup {
namespace {

using VisitRow = absl::FunctionRef<absl::StatusOr<bool>(std::string_view key, std::string_view value)>;

absl::StatusOr<std::vector<Seconds>> WindowsOf(const Plan& plan, const Query& query, const Scan& scan) {
  if (!plan.calendar.tumbling()) return std::vector<Seconds>{0};
  std::vector<Seconds> windows;
  const auto add = [&](std::string_view key, std::string_view value) {
    if (WindowOfKey(key) >= query.to) return false;
    if (value != kExpiring && (windows.empty() || windows.back() != WindowOfKey(key))) {
      windows.push_back(WindowOfKey(key));
    }
    return true;
  };
  RETURN_IF_ERROR(VisitCells(scan, KeyOf(Cell::kWindow), KeyOf(Cell::kWindow, query.from), add).status());
  if (query.last > 0 && std::ssize(windows) > query.last) windows.erase(windows.begin(), windows.end() - query.last);
  return windows;
}

bool HasGroupValues(const Query& query, std::string_view group) {
  for (const std::optional<std::string>& wanted : query.by) {
    if (wanted && !group.starts_with(*wanted)) return false;
    group.remove_prefix(group.find('\0') + 1);
  }
  return true;
}

// In the order of their keys. Values given for the leading fields narrow what is read.
absl::Status VisitRows(const Plan& plan, const Query& query, const Scan& scan, const Budget& budget, VisitRow visit) {
  constexpr int kRowsPerCheck = 1'024;
  std::string leading;
  for (auto wanted = query.by.begin(); wanted != query.by.end() && *wanted; ++wanted) leading += **wanted;
  int rows = 0;
  const auto consider = [&](std::string_view key, std::string_view value) -> absl::StatusOr<bool> {
    if (++rows % kRowsPerCheck == 0) RETURN_IF_ERROR(budget.check());
    return key != query.after && HasGroupValues(query, GroupOfRowKey(key)) ? visit(key, value) : true;
  };
  ASSIGN_OR_RETURN(const std::vector<Seconds> windows, WindowsOf(plan, query, scan));
  for (const Seconds window : windows) {
    ASSIGN_OR_RETURN(const bool finished, VisitCells(scan, KeyOf(Cell::kRow, window, leading), query.after, consider));
    if (!finished) break;
  }
  return absl::OkStatus();
}

class AnswerBuilder {
 public:
  AnswerBuilder(const Plan& plan, const Query& query, const Budget& budget)
      : plan_(plan), query_(query), budget_(budget) {}

  // False once the answer is full.
  absl::StatusOr<bool> Add(std::string_view key, std::string_view value) {
    constexpr std::size_t kFieldBytes = 16;
    if (std::ssize(answer_.rows) == query_.limit || bytes_ >= budget_.bytes) {
      if (query_.sort) return absl::OutOfRangeError("the sorted rows are too big for one answer; lower `limit`");
      answer_.next = absl::WebSafeBase64Escape(answer_.rows.back().key);
      return false;
    }
    ASSIGN_OR_RETURN(const v1::Figures figures, ParseFigures(plan_, value));
    const Row& row = answer_.rows.emplace_back(RenderRow(plan_, key, figures));
    bytes_ += key.size();
    for (const std::string& field : plan_.aggregate.by) bytes_ += field.size() + kFieldBytes;
    for (std::size_t i = 0; i < row.values.size(); ++i) {
      bytes_ += plan_.aggregate.values[i].name.size() + row.values[i].size() + kFieldBytes;
    }
    return true;
  }

  Answer Take() { return std::move(answer_); }

 private:
  const Plan& plan_;
  const Query& query_;
  const Budget& budget_;
  Answer answer_;
  std::size_t bytes_ = 0;
};

// The keys of the first `limit` rows in the order asked for. Nulls come last.
absl::StatusOr<std::vector<std::string>> SortedKeys(const Plan& plan, const Query& query, const Scan& scan,
                                                    const Budget& budget) {
  std::vector<std::tuple<bool, Decimal, std::string>> best;  // A heap, with the worst on top.
  const auto rank = [&](std::string_view key, std::string_view value) -> absl::StatusOr<bool> {
    ASSIGN_OR_RETURN(const v1::Figures figures, ParseFigures(plan, value));
    const std::string json = RenderValue(plan, *query.sort, figures);
    // Only a sum can be past what is read back.
    const Decimal huge{.whole = json.starts_with('-') ? -absl::Int128Max() : absl::Int128Max()};
    const Decimal number = Decimal::Parse(json).value_or(huge);
    best.emplace_back(json == "null", query.descending ? -number : number, key);
    std::ranges::push_heap(best);
    if (std::ssize(best) > query.limit) {
      std::ranges::pop_heap(best);
      best.pop_back();
    }
    return true;
  };
  RETURN_IF_ERROR(VisitRows(plan, query, scan, budget, rank));
  std::ranges::sort_heap(best);
  std::vector<std::string> keys;
  keys.reserve(best.size());
  for (auto& row : best) keys.push_back(std::move(std::get<std::string>(row)));
  return keys;
}

}  // namespace

absl::StatusOr<Answer> RunQuery(const Plan& plan, const Query& query, const Scan& scan, const Budget& budget) {
  AnswerBuilder builder(plan, query, budget);
  const auto add = [&builder](std::string_view key, std::string_view value) { return builder.Add(key, value); };
  if (!query.sort) {
    RETURN_IF_ERROR(VisitRows(plan, query, scan, budget, add));
    return builder.Take();
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> keys, SortedKeys(plan, query, scan, budget));
  for (const std::string& key : keys) RETURN_IF_ERROR(VisitCells(scan, key, {}, add).status());
  return builder.Take();
}

}  // namespace oncelog::rollup
