// HTTP requests and responses as plain values.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"

namespace oncelog::http {

// A header, or a query parameter.
struct Field {
  std::string name;
  std::string value;
};

struct Request {
  std::string method;
  std::string target;  // As sent: the path and the query.
  std::vector<Field> headers;
  std::string body;
  std::string peer;  // The IP address at the other end of the connection.
  bool tls = false;
  SteadyTime started;  // When its first byte arrived.

  // The first header of this name, in any case; empty if there is none.
  std::string_view Header(std::string_view name) const;
  // Not percent-decoded.
  std::string_view Path() const;
  // Decoded, in order. Names and values need not be UTF-8.
  std::vector<Field> Query() const;
  // The first query parameter of this name.
  std::optional<std::string> Parameter(std::string_view name) const;
};

struct Response {
  int status = 200;
  std::string content_type = "application/json";  // Empty: none.
  std::string body;
  // The server adds Content-Length and Connection, and leaves out any header that holds a line break.
  std::vector<Field> headers;
};

// A response with the body {"code": ..., "message": ...}. A 429 or 503 also says when to try again.
Response Error(int status, std::string_view code, std::string_view message);

std::string PercentDecode(std::string_view text);

}  // namespace oncelog::http
