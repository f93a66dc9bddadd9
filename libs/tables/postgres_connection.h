#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/status.h"

struct pg_conn;

namespace oncelog::tables {

// One connection, made when it is first needed and again after a fault. For one thread.
class PostgresConnection {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  // The message does not repeat `address`, which may hold a password.
  static absl::Status CheckAddress(const std::string& address);

  PostgresConnection(std::string address, Duration timeout);

  // Connecting and querying each end after about `timeout`.
  //   InvalidArgument: the server refused a value, which may be a parameter or one of its own.
  //   Unavailable: any other fault.
  absl::StatusOr<Rows> Query(const std::string& sql, std::span<const char* const> parameters);

 private:
  absl::Status Connect();
  absl::StatusOr<Rows> Exchange(const std::string& sql, std::span<const char* const> parameters);
  absl::Status AwaitResult(SteadyTime deadline);
  absl::Status Fault() const;

  std::string address_;
  Duration timeout_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

}  // namespace oncelog::tables
