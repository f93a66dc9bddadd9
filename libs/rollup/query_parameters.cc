#include <utf8_validity.h>

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "config/values.h"
#include "rollup/query.h"

namespace oncelog::rollup {
namespace {

constexpr int kRowsMax = 100'000;

// An error's message says what is allowed.
class QueryReader {
 public:
  QueryReader(const Plan& plan, Seconds now, Query& query) : plan_(plan), now_(now), query_(query) {}

  absl::Status Read(std::string_view name, std::string_view text) {
    if (absl::ConsumePrefix(&name, "by.")) return ReadGroupValue(name, text);
    if (name == "from" || name == "to") return ReadBound(name == "from", text);
    if (name == "window") return ReadWindow(text);
    if (name == "sort") return ReadSort(text);
    if (name == "last" || name == "limit") {
      ASSIGN_OR_RETURN((name == "last" ? query_.last : query_.limit), config::ParseNumber(text, 1, kRowsMax));
      return absl::OkStatus();
    }
    if (name != "after") {
      return absl::InvalidArgumentError("one of the parameters from, to, window, last, by.FIELD, sort, limit, after");
    }
    const bool is_key = absl::WebSafeBase64Unescape(text, &query_.after) && IsCell(query_.after, Cell::kRow);
    return is_key ? absl::OkStatus() : absl::InvalidArgumentError("the `next` of an earlier answer");
  }

 private:
  absl::StatusOr<Seconds> ParseTime(std::string_view text) const {
    if (!plan_.calendar.tumbling()) return absl::InvalidArgumentError("no time, since this aggregate has one window");
    // A `+` that is typed into an address arrives as a space.
    const std::optional<Seconds> time = plan_.calendar.Parse(absl::StrReplaceAll(text, {{" ", "+"}}));
    if (!time) return absl::InvalidArgumentError("a time such as 2027-01-31T12:00:00Z, or a date such as 2027-01-31");
    return *time;
  }

  absl::Status ReadBound(bool is_from, std::string_view text) {
    ASSIGN_OR_RETURN(const Seconds time, ParseTime(text));
    if (is_from) {
      query_.from = std::max(query_.from, time);
    } else {
      query_.to = std::min(query_.to, time);
    }
    return absl::OkStatus();
  }

  absl::Status ReadWindow(std::string_view text) {
    if (text == "latest") {
      query_.last = 1;
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const Seconds time, text == "current" ? now_ : ParseTime(text));
    query_.from = std::max(query_.from, plan_.calendar.StartOf(time));
    query_.to = std::min(query_.to, plan_.calendar.StartOf(time) + 1);
    return absl::OkStatus();
  }

  absl::Status ReadGroupValue(std::string_view field, std::string_view text) {
    const std::vector<std::string>& fields = plan_.aggregate.by;
    const auto found = std::ranges::find(fields, field);
    if (found == fields.end()) {
      return absl::InvalidArgumentError(absl::StrCat("a field of `by`: [", absl::StrJoin(fields, ", "), "]"));
    }
    if (!utf8_range::IsStructurallyValid(text)) return absl::InvalidArgumentError("UTF-8");
    AppendGroupText(query_.by[found - fields.begin()].emplace(), text);
    return absl::OkStatus();
  }

  absl::Status ReadSort(std::string_view text) {
    query_.descending = absl::ConsumePrefix(&text, "-");
    const auto& values = plan_.aggregate.values;
    const auto found = std::ranges::find(values, text, &config::AggregateValue::name);
    if (found == values.end() || found->function == Function::kTop) {
      return absl::InvalidArgumentError("the name of a value that is a number, after `-` for the biggest first");
    }
    query_.sort = found - values.begin();
    return absl::OkStatus();
  }

  const Plan& plan_;
  const Seconds now_;
  Query& query_;
};

}  // namespace

absl::StatusOr<Query> ParseQuery(const Plan& plan, const Parameters& parameters, Seconds now) {
  Query query;
  query.by.resize(plan.aggregate.by.size());
  QueryReader reader(plan, now, query);
  for (const auto& [name, text] : parameters) {
    if (const absl::Status refusal = reader.Read(name, text); !refusal.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(absl::CHexEscape(name), ": expected ", refusal.message()));
    }
  }
  if (query.sort && !query.after.empty()) return absl::InvalidArgumentError("after: does not go with `sort`");
  // A client with a wrong clock must not take the place of the present.
  if (query.last > 0) query.to = std::min(query.to, now + 1);
  return query;
}

}  // namespace oncelog::rollup
