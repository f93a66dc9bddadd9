#include "tables/postgres_table.h"

#include <simdjson.h>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "metrics/metrics.h"

namespace oncelog::tables {
namespace {

std::string SqlName(std::string_view name) {
  return absl::StrCat("\"", absl::StrReplaceAll(name, {{"\"", "\"\""}}), "\"");
}

std::string SqlNames(const std::vector<std::string>& names, std::string_view between) {
  return absl::StrJoin(names, between, [](std::string* out, const std::string& name) { *out += SqlName(name); });
}

// $1 takes the type of the key column, so its index is used. Each row comes with the place of its key in $1.
std::string LookupSql(const config::step::Lookup& settings) {
  const std::string row = settings.columns.empty() ? "to_jsonb(t.*) - $3::text"
                                                   : absl::StrCat("(SELECT to_jsonb(r.*) FROM (SELECT ",
                                                                  SqlNames(settings.columns, ", "), ") r)");
  return absl::Substitute(
      "WITH found AS (SELECT t.$0 AS key, $1 AS value FROM $2 t WHERE t.$0 = ANY($$1)) "
      "SELECT asked.place, min(found.value::text), count(DISTINCT found.value) "
      "FROM found JOIN unnest($$1) WITH ORDINALITY asked(key, place) ON found.key = asked.key "
      "GROUP BY asked.place LIMIT $$2",
      SqlName(settings.column), row, SqlNames(absl::StrSplit(settings.table, absl::MaxSplits('.', 1)), "."));
}

std::string ArrayLiteral(std::span<const std::string_view> keys) {
  const auto append = [](std::string* out, std::string_view key) {
    absl::StrAppend(out, "\"", absl::StrReplaceAll(key, {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
  };
  return absl::StrCat("{", absl::StrJoin(keys, ",", append), "}");
}

absl::Status TakeRows(const PostgresConnection::Rows& answer, std::span<const std::string_view> keys,
                      PostgresTable::Rows& rows) {
  for (const std::vector<std::string>& cells : answer) {
    std::size_t place = 0;
    std::string json(cells[1].size(), '\0');
    std::size_t length = 0;
    if (!absl::SimpleAtoi(cells[0], &place) || place - 1 >= keys.size() ||
        simdjson::minify(cells[1].data(), cells[1].size(), json.data(), length) != simdjson::SUCCESS) {
      return absl::UnavailableError("the server's answer does not fit the query");
    }
    json.resize(length);
    rows[keys[place - 1]] = {.json = std::move(json), .ambiguous = cells[2] != "1"};
  }
  return absl::OkStatus();
}

}  // namespace

PostgresTable::PostgresTable(config::step::Lookup settings, const std::string& flow)
    : settings_(std::move(settings)),
      sql_(LookupSql(settings_)),
      queries_(metrics::GetCounter("lookup_queries_total", "Queries that steps sent to PostgreSQL.",
                                   {{"flow", flow}, {"table", settings_.table}})),
      misses_(metrics::GetCounter("lookup_cache_misses_total", "Keys that steps had to ask PostgreSQL for.",
                                  {{"flow", flow}, {"table", settings_.table}})),
      cache_(settings_.cache) {}

absl::Status PostgresTable::Fill(PostgresConnection& connection, Rows& rows) {
  std::vector<std::string_view> missing;
  {
    const SteadyTime now = Clock::System().Steady();
    const std::scoped_lock lock(mutex_);
    for (auto& [key, row] : rows) {
      if (const Cached* cached = cache_.Find(key); cached != nullptr && now < cached->expires) {
        row = cached->row;
      } else if (!key.contains('\0')) {  // No text in PostgreSQL has one.
        missing.push_back(key);
      }
    }
  }
  if (missing.empty()) return absl::OkStatus();
  misses_.Increment(static_cast<double>(missing.size()));
  const absl::Status fetched = Fetch(connection, missing, rows);
  if (fetched.ok()) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat("looking up ", settings_.table, " in PostgreSQL: ", fetched.message()));
}

// One key that is not of the column's type, as "abc" for an integer, fails the whole query. Halving finds it.
absl::Status PostgresTable::Fetch(PostgresConnection& connection, std::span<const std::string_view> keys, Rows& rows) {
  const absl::StatusOr<PostgresConnection::Rows> answer = Ask(connection, keys, /*limit=*/nullptr);
  if (answer.ok()) {
    RETURN_IF_ERROR(TakeRows(*answer, keys, rows));
  } else if (!absl::IsInvalidArgument(answer.status())) {
    return answer.status();
  } else if (keys.size() > 1) {
    RETURN_IF_ERROR(Fetch(connection, keys.first(keys.size() / 2), rows));
    return Fetch(connection, keys.subspan(keys.size() / 2), rows);
  } else {
    // The key is at fault, and so has no row, only if it fails where no row is read while the query alone does not.
    const absl::Status with_key = Ask(connection, keys, "0").status();
    if (!absl::IsInvalidArgument(with_key)) return with_key.ok() ? answer.status() : with_key;
    RETURN_IF_ERROR(Ask(connection, {}, "0").status());
  }
  Remember(keys, rows);
  return absl::OkStatus();
}

absl::StatusOr<PostgresConnection::Rows> PostgresTable::Ask(PostgresConnection& connection,
                                                            std::span<const std::string_view> keys, const char* limit) {
  queries_.Increment();
  const std::string array = ArrayLiteral(keys);
  std::vector<const char*> parameters = {array.c_str(), limit};
  if (settings_.columns.empty()) parameters.push_back(settings_.column.c_str());
  return connection.Query(sql_, parameters);
}

void PostgresTable::Remember(std::span<const std::string_view> keys, const Rows& rows) {
  const SteadyTime expires = Clock::System().Steady() + settings_.cache_for;
  const std::scoped_lock lock(mutex_);
  for (const std::string_view key : keys) {
    const Row& row = rows.at(key);
    cache_.Put(key, {.row = row, .expires = expires}, row.json.size());
  }
}

}  // namespace oncelog::tables
