#include "tables/postgres_connection.h"

#include <libpq-fe.h>
#include <poll.h>

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace oncelog::tables {
namespace {

// The server's own time-out comes first, so that it does not go on with a query that nobody waits for.
constexpr Duration kAnswerGrace = 1s;

using PgResult = std::unique_ptr<PGresult, decltype(&PQclear)>;

absl::StatusOr<PostgresConnection::Rows> RowsOf(const PGresult* result) {
  if (PQresultStatus(result) != PGRES_TUPLES_OK) {
    const char* state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const bool bad_value = state != nullptr && std::string_view(state).starts_with("22");
    // The words of such an error repeat the value.
    if (bad_value) return absl::InvalidArgumentError(absl::StrCat("the query fails with SQLSTATE ", state));
    const char* words = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    return absl::UnavailableError(words == nullptr ? PQresultErrorMessage(result) : words);
  }
  PostgresConnection::Rows rows(PQntuples(result));
  for (int row = 0; row < PQntuples(result); ++row) {
    for (int column = 0; column < PQnfields(result); ++column) rows[row].emplace_back(PQgetvalue(result, row, column));
  }
  return rows;
}

}  // namespace

absl::Status PostgresConnection::CheckAddress(const std::string& address) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(PQconninfoParse(address.c_str(), nullptr),
                                                                             PQconninfoFree);
  if (options) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "`postgres` must be like postgresql://user:password@host/database, or host=… user=…");
}

PostgresConnection::PostgresConnection(std::string address, Duration timeout)
    : address_(std::move(address)), timeout_(timeout), connection_(nullptr, PQfinish) {}

absl::StatusOr<PostgresConnection::Rows> PostgresConnection::Query(const std::string& sql,
                                                                   std::span<const char* const> parameters) {
  const absl::Status connected = connection_ ? absl::OkStatus() : Connect();
  absl::StatusOr<Rows> rows = connected.ok() ? Exchange(sql, parameters) : connected;
  if (absl::IsUnavailable(rows.status())) connection_.reset();
  return rows;
}

absl::Status PostgresConnection::Connect() {
  const std::string seconds = absl::StrCat(std::chrono::ceil<std::chrono::seconds>(timeout_).count());
  // Those after `dbname` override what the address says.
  const std::array<const char*, 5> names = {"application_name", "dbname", "connect_timeout", "client_encoding"};
  const std::array<const char*, 5> values = {"oncelog", address_.c_str(), seconds.c_str(), "UTF8"};
  connection_.reset(PQconnectdbParams(names.data(), values.data(), /*expand_dbname=*/1));
  if (PQstatus(connection_.get()) != CONNECTION_OK || PQsetnonblocking(connection_.get(), 1) != 0) return Fault();
  PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  const std::string milliseconds = absl::StrCat(timeout_ / 1ms);
  return Exchange("SELECT set_config('statement_timeout', $1, false), set_config('TimeZone', 'UTC', false)",
                  std::array{milliseconds.c_str()})
      .status();
}

absl::StatusOr<PostgresConnection::Rows> PostgresConnection::Exchange(const std::string& sql,
                                                                      std::span<const char* const> parameters) {
  const SteadyTime deadline = Clock::System().Steady() + timeout_ + kAnswerGrace;
  if (PQsendQueryParams(connection_.get(), sql.c_str(), static_cast<int>(parameters.size()), nullptr, parameters.data(),
                        nullptr, nullptr, 0) != 1) {
    return Fault();
  }
  absl::StatusOr<Rows> rows = absl::UnavailableError("the server sent no result");
  while (true) {
    RETURN_IF_ERROR(AwaitResult(deadline));
    const PgResult result(PQgetResult(connection_.get()), PQclear);
    if (!result) return rows;
    rows = RowsOf(result.get());
    if (absl::IsUnavailable(rows.status())) return rows;
  }
}

absl::Status PostgresConnection::AwaitResult(SteadyTime deadline) {
  while (true) {
    const int unsent = PQflush(connection_.get());
    if (unsent < 0) return Fault();
    if (PQisBusy(connection_.get()) == 0) return absl::OkStatus();
    const Duration left = deadline - Clock::System().Steady();
    if (left <= 0s) return absl::UnavailableError("the server did not answer in time");
    pollfd socket{.fd = PQsocket(connection_.get()), .events = POLLIN};
    if (unsent > 0) socket.events |= POLLOUT;
    poll(&socket, 1, static_cast<int>(left / 1ms) + 1);
    if (PQconsumeInput(connection_.get()) != 1) return Fault();
  }
}

absl::Status PostgresConnection::Fault() const {
  return absl::UnavailableError(absl::StripAsciiWhitespace(PQerrorMessage(connection_.get())));
}

}  // namespace oncelog::tables
