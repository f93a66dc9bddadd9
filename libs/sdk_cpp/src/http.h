// Requests to access, over one connection that stays open.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "moment.h"
#include "oncelog/client.h"

namespace oncelog::sdk {

struct Reply {
  long status = 0;   // 0 if there was no answer.
  std::string body;  // Or why there was none.
  Millis retry_after{0};
  std::optional<std::int64_t> date_ms;
};

// Never follows a redirect: most turn a POST into a GET, whose success says nothing about the events. Not thread-safe.
class Http {
 public:
  // A request ends soon after `cancelled` turns true. `options` must outlive this.
  Http(const Options& options, std::function<bool()> cancelled);

  Reply Get(std::string_view path);
  // Sends `json` gzipped.
  Reply Post(std::string_view path, std::string_view json);

 private:
  void Prepare(std::string_view path, Reply& reply);
  void Perform(Reply& reply);

  const Options& options_;
  const std::function<bool()> cancelled_;
  struct Handles;
  std::shared_ptr<Handles> handles_;
};

}  // namespace oncelog::sdk
