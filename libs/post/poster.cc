#include "post/poster.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace oncelog::post {
namespace {

constexpr Duration kResendPause = 250ms;
constexpr std::size_t kAnswerBytesMax = 300;
constexpr std::array kPassingFailures = {CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_RESOLVE_PROXY,
                                         CURLE_COULDNT_CONNECT,      CURLE_SSL_CONNECT_ERROR,
                                         CURLE_OPERATION_TIMEDOUT,   CURLE_SEND_ERROR,
                                         CURLE_RECV_ERROR,           CURLE_GOT_NOTHING,
                                         CURLE_PARTIAL_FILE,         CURLE_HTTP2,
                                         CURLE_HTTP2_STREAM};

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

std::size_t KeepStart(const char* data, std::size_t, std::size_t bytes, void* target) {
  std::string& answer = *static_cast<std::string*>(target);
  answer.append(data, std::min(bytes, kAnswerBytesMax - answer.size()));
  return bytes;
}

int AskCancelled(void* cancelled, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return (*static_cast<std::function<bool()>*>(cancelled))() ? 1 : 0;
}

absl::StatusOr<HeaderList> ListHeaders(const Headers& common, const Headers& own) {
  // Without the second, libcurl waits for a go-ahead before a large body.
  Headers lines = {{"content-type", "Content-Type: application/json"}, {"expect", "Expect:"}};
  for (const Headers* headers : {&common, &own}) {
    for (const auto& [name, value] : *headers) {
      lines[absl::AsciiStrToLower(name)] = absl::StrCat(name, value.empty() ? ";" : ": ", value);
    }
  }
  HeaderList list(nullptr, curl_slist_free_all);
  for (const auto& [name, line] : lines) {
    if (line.find_first_of("\r\n") != std::string::npos) return absl::InvalidArgumentError("a header has a line break");
    list.reset(curl_slist_append(list.release(), line.c_str()));
    if (list == nullptr) Die("libcurl has no memory for a header");
  }
  return list;
}

absl::Status FailureOf(CURLcode result) {
  if (result == CURLE_ABORTED_BY_CALLBACK) return absl::CancelledError("cancelled");
  const bool passing = std::ranges::contains(kPassingFailures, result);
  return {passing ? absl::StatusCode::kUnavailable : absl::StatusCode::kFailedPrecondition, curl_easy_strerror(result)};
}

absl::Status StatusOf(long code, std::string_view answer) {
  if (code / 100 == 2) return absl::OkStatus();
  const bool passing = code == 408 || code == 429 || code >= 500;
  return {passing ? absl::StatusCode::kUnavailable : absl::StatusCode::kFailedPrecondition,
          absl::StrCat("status ", code, ": ", answer)};
}

}  // namespace

Poster::Poster(Options options) : options_(std::move(options)), curl_(curl_easy_init(), curl_easy_cleanup) {
  CURL* curl = curl_.get();
  if (curl == nullptr) Die("libcurl cannot start");
  curl_easy_setopt(curl, CURLOPT_URL, options_.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, options_.user_agent.c_str());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, options_.timeout / 1ms);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, KeepStart);
  if (!options_.write_key.empty()) {
    curl_easy_setopt(curl, CURLOPT_USERNAME, options_.write_key.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, "");
  }
  if (options_.cancelled) {
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, AskCancelled);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  }
  if (!options_.ca_file.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, options_.ca_file.c_str());
  if (options_.direct) curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
}

Poster::Attempt Poster::PostOnce(std::string_view body, const Headers& headers) {
  const absl::StatusOr<HeaderList> list = ListHeaders(options_.headers, headers);
  if (!list.ok()) return {.status = list.status()};
  CURL* curl = curl_.get();
  std::string answer;
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &options_.cancelled);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list->get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());  // Null would read standard input.
  if (const CURLcode result = curl_easy_perform(curl); result != CURLE_OK) return {.status = FailureOf(result)};
  long code = 0;  // The type that libcurl writes.
  curl_off_t retry_seconds = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_seconds);
  return {.status = StatusOf(code, answer),
          .code = static_cast<int>(code),
          .retry_after = std::chrono::seconds(retry_seconds)};
}

absl::Status Poster::Post(std::string_view body) {
  const SteadyTime deadline = Clock::System().Steady() + options_.timeout;
  Attempt attempt = PostOnce(body);
  while (absl::IsUnavailable(attempt.status) && Clock::System().Steady() < deadline) {
    const Duration asked = std::min(attempt.retry_after, deadline - Clock::System().Steady());
    if (!Pause(std::max(asked, kResendPause))) return absl::CancelledError("cancelled");
    attempt = PostOnce(body);
  }
  return While("send to " + options_.url, attempt.status);
}

bool Poster::Pause(Duration time) const {
  for (; time > Duration::zero(); time -= kResendPause) {
    if (options_.cancelled && options_.cancelled()) return false;
    std::this_thread::sleep_for(std::min(time, kResendPause));
  }
  return true;
}

}  // namespace oncelog::post
