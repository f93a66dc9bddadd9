// SQLite with lifetimes and exceptions. Not thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace oncelog::sdk {

// The file is not a sound database, so trying again cannot help.
class DamagedError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One run of a statement.
class Rows {
 public:
  template <typename... Args>
  explicit Rows(sqlite3_stmt* statement, const Args&... args) : statement_(statement) {
    [[maybe_unused]] int index = 0;
    (Bind(++index, args), ...);
  }
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows();

  bool Next();
  std::int64_t Integer(int column) const;
  std::string_view Text(int column) const;  // Until Next.

 private:
  void Bind(int index, std::int64_t number);
  void Bind(int index, std::string_view text);

  sqlite3_stmt* statement_;
};

// Statements are prepared once, and kept.
class Database {
 public:
  explicit Database(const std::string& path);

  // Several statements, without parameters.
  void Script(const std::string& sql);

  template <typename... Args>
  Rows Query(std::string_view sql, const Args&... args) {
    return Rows(Prepared(sql), args...);
  }

  // Returns the number of rows changed.
  template <typename... Args>
  int Run(std::string_view sql, const Args&... args) {
    Query(sql, args...).Next();
    return Changes();
  }

  // The first value of the first row, or 0.
  template <typename... Args>
  std::int64_t Integer(std::string_view sql, const Args&... args) {
    Rows rows = Query(sql, args...);
    return rows.Next() ? rows.Integer(0) : 0;
  }

  // The first value of the first row, or "".
  template <typename... Args>
  std::string Text(std::string_view sql, const Args&... args) {
    Rows rows = Query(sql, args...);
    return rows.Next() ? std::string(rows.Text(0)) : "";
  }

  // Commits what `work` does, unless it throws.
  void Transact(const std::function<void()>& work);
  // The same, but a power cut may undo it.
  void TransactUnsynced(const std::function<void()>& work);

 private:
  sqlite3_stmt* Prepared(std::string_view sql);
  int Changes() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>> statements_;
};

}  // namespace oncelog::sdk
