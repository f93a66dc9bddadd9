#include "cli/poster.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <thread>

#include "absl/strings/str_cat.h"

namespace oncelog::cli {
namespace {

constexpr Duration kResendPause = 250ms;
constexpr std::size_t kAnswerBytesMax = 300;
constexpr std::array kPassingFailures = {CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT, CURLE_SEND_ERROR,
                                         CURLE_RECV_ERROR,      CURLE_GOT_NOTHING,        CURLE_PARTIAL_FILE};

std::size_t KeepStart(const char* data, std::size_t, std::size_t bytes, void* target) {
  std::string& answer = *static_cast<std::string*>(target);
  answer.append(data, std::min(bytes, kAnswerBytesMax - answer.size()));
  return bytes;
}

}  // namespace

Poster::Poster(Options options) : options_(std::move(options)), curl_(curl_easy_init(), curl_easy_cleanup) {
  CURL* curl = curl_.get();
  if (curl == nullptr) Die("libcurl cannot start");
  curl_easy_setopt(curl, CURLOPT_URL, options_.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERNAME, options_.write_key.c_str());
  curl_easy_setopt(curl, CURLOPT_PASSWORD, "");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "oncelog-verify/" ONCELOG_VERSION);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, options_.timeout / 1ms);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, KeepStart);
  if (!options_.ca_file.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, options_.ca_file.c_str());
  if (options_.direct) curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
}

absl::Status Poster::Post(const std::string& body) {
  const SteadyTime deadline = Clock::System().Steady() + options_.timeout;
  absl::Status status = PostOnce(body);
  while (absl::IsUnavailable(status) && Clock::System().Steady() < deadline) {
    std::this_thread::sleep_for(kResendPause);
    status = PostOnce(body);
  }
  return While("send to " + options_.url, status);
}

absl::Status Poster::PostOnce(const std::string& body) {
  CURL* curl = curl_.get();
  std::string answer;
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer);
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
  if (const CURLcode result = curl_easy_perform(curl); result != CURLE_OK) {
    const bool passing = std::ranges::contains(kPassingFailures, result);
    return {passing ? absl::StatusCode::kUnavailable : absl::StatusCode::kFailedPrecondition,
            curl_easy_strerror(result)};
  }
  long code = 0;  // The type that libcurl writes.
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
  if (code == 200) return absl::OkStatus();
  return {code == 429 || code >= 500 ? absl::StatusCode::kUnavailable : absl::StatusCode::kFailedPrecondition,
          absl::StrCat("status ", code, ": ", answer)};
}

}  // namespace oncelog::cli
