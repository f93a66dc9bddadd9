#include "sqlite.h"

#include <sqlite3.h>

namespace oncelog::sdk {
namespace {

constexpr int kBusyTimeoutMs = 10'000;

void CheckSqlite(sqlite3* handle, int code) {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  const std::string message = std::string("SQLite: ") + sqlite3_errmsg(handle);
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) throw DamagedError(message);
  throw std::runtime_error(message);
}

}  // namespace

Rows::~Rows() { sqlite3_reset(statement_); }

bool Rows::Next() {
  const int code = sqlite3_step(statement_);
  CheckSqlite(sqlite3_db_handle(statement_), code);
  return code == SQLITE_ROW;
}

std::int64_t Rows::Integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Rows::Text(int column) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  return {text, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

void Rows::Bind(int index, std::int64_t number) {
  CheckSqlite(sqlite3_db_handle(statement_), sqlite3_bind_int64(statement_, index, number));
}

void Rows::Bind(int index, std::string_view text) {
  const char* data = text.empty() ? "" : text.data();  // A null pointer would bind NULL.
  CheckSqlite(sqlite3_db_handle(statement_),
              sqlite3_bind_text64(statement_, index, data, text.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

Database::Database(const std::string& path) : handle_(nullptr, sqlite3_close) {
  sqlite3* handle = nullptr;
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  const int code = sqlite3_open_v2(path.c_str(), &handle, flags, nullptr);
  handle_.reset(handle);
  CheckSqlite(handle, code);
  sqlite3_busy_timeout(handle, kBusyTimeoutMs);
}

void Database::Script(const std::string& sql) {
  CheckSqlite(handle_.get(), sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::Transact(const std::function<void()>& work) {
  Run("BEGIN IMMEDIATE");
  try {
    work();
    Run("COMMIT");
  } catch (...) {
    if (!sqlite3_get_autocommit(handle_.get())) Run("ROLLBACK");
    throw;
  }
}

void Database::TransactUnsynced(const std::function<void()>& work) {
  Script("PRAGMA synchronous = NORMAL");
  try {
    Transact(work);
  } catch (...) {
    Script("PRAGMA synchronous = FULL");
    throw;
  }
  Script("PRAGMA synchronous = FULL");
}

sqlite3_stmt* Database::Prepared(std::string_view sql) {
  if (const auto found = statements_.find(sql); found != statements_.end()) return found->second.get();
  sqlite3_stmt* statement = nullptr;
  CheckSqlite(handle_.get(),
              sqlite3_prepare_v2(handle_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr));
  statements_.try_emplace(std::string(sql), statement, sqlite3_finalize);
  return statement;
}

int Database::Changes() const { return sqlite3_changes(handle_.get()); }

}  // namespace oncelog::sdk
