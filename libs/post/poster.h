#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/status.h"

namespace oncelog::post {

using Headers = std::map<std::string, std::string>;

// Posts JSON to one address, over one connection. Redirects are not followed. For one thread.
class Poster {
 public:
  struct Options {
    std::string url;
    std::string write_key;  // Sent as the user of Basic authorization. Empty: none.
    Headers headers;        // For every request. They replace the usual ones, such as Content-Type.
    std::string user_agent = "oncelog/" ONCELOG_VERSION;
    std::string ca_file;              // Empty: the system's authorities.
    bool direct = false;              // Whether to ignore the environment's proxy.
    Duration timeout = 30s;           // For one request, and for how long Post starts new ones.
    std::function<bool()> cancelled;  // Optional. Asked about once a second while waiting.
  };

  struct Attempt {
    // OK for any 2xx. Its message never holds the URL or a header.
    //   Unavailable: the failure may pass: no answer, 408, 429 or 5xx. The body may have been taken.
    //   Cancelled: `cancelled` said so. The body may have been taken.
    //   InvalidArgument: a header holds a line break. Nothing was sent.
    //   FailedPrecondition: any other answer, a bad URL, or a certificate that is not trusted.
    absl::Status status;
    int code = 0;            // Of the answer; 0 without one.
    Duration retry_after{};  // Zero unless the answer names a time.
  };

  explicit Poster(Options options);

  // `headers` are for this request alone, and replace those of the options.
  Attempt PostOnce(std::string_view body, const Headers& headers = {});
  // Tries again, as an SDK does, while the failure may pass. The error names the URL.
  absl::Status Post(std::string_view body);

 private:
  // False if it was cancelled.
  bool Pause(Duration time) const;

  Options options_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace oncelog::post
