#pragma once

#include <memory>
#include <string>

#include "base/clock.h"
#include "base/status.h"

namespace oncelog::cli {

// Posts JSON to one address of access, over one connection. For one thread.
class Poster {
 public:
  struct Options {
    std::string url;
    std::string write_key;
    std::string ca_file;  // Empty: the system's authorities.
    bool direct = false;  // Whether to ignore the environment's proxy.
    Duration timeout{};   // For one body, with its retries.
  };

  explicit Poster(Options options);

  // Tries again, as an SDK does, while the failure may pass.
  absl::Status Post(const std::string& body);

 private:
  // Unavailable for a failure that may pass.
  absl::Status PostOnce(const std::string& body);

  Options options_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace oncelog::cli
