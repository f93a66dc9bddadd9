#include "http.h"

#include <curl/curl.h>
#include <strings.h>
#include <zlib.h>

#include <algorithm>
#include <new>
#include <stdexcept>

namespace oncelog::sdk {
namespace {

constexpr std::size_t kMaxReplyBytes = 8 << 20;
constexpr long kStalledSeconds = 30;
constexpr long kGetSeconds = 10;
constexpr int kCancelCheckMs = 50;
constexpr curl_off_t kMaxRetryAfterSeconds = 3'600;

std::string Gzip(std::string_view text) {
  constexpr int kGzipWindow = 15 + 16;
  z_stream stream{};
  if (deflateInit2(&stream, 3, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, deflateEnd);
  std::string out(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  deflate(&stream, Z_FINISH);  // It cannot fail, given deflateBound's room.
  out.resize(stream.total_out);
  return out;
}

std::size_t OnBody(char* data, std::size_t, std::size_t size, void* reply) {
  std::string& body = static_cast<Reply*>(reply)->body;
  return body.append(data, size).size() <= kMaxReplyBytes ? size : 0;
}

std::size_t OnHeader(char* data, std::size_t, std::size_t size, void* reply) {
  constexpr std::string_view kDate = "date:";
  if (size > kDate.size() && strncasecmp(data, kDate.data(), kDate.size()) == 0) {
    const std::int64_t seconds = curl_getdate(std::string(data + kDate.size(), data + size).c_str(), nullptr);
    if (seconds > 0) static_cast<Reply*>(reply)->date_ms = seconds * 1'000;
  }
  return size;
}

}  // namespace

struct Http::Handles {
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{curl_multi_init(), curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy{curl_easy_init(), curl_easy_cleanup};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> post_headers{
      curl_slist_append(curl_slist_append(nullptr, "Content-Type: application/json"), "Content-Encoding: gzip"),
      curl_slist_free_all};
};

Http::Http(const Options& options, std::function<bool()> cancelled)
    : options_(options), cancelled_(std::move(cancelled)) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) throw std::runtime_error(std::string("libcurl: ") + curl_easy_strerror(started));
  handles_ = std::make_shared<Handles>();
  if (!handles_->multi || !handles_->easy || !handles_->post_headers) throw std::bad_alloc();
}

Reply Http::Get(std::string_view path) {
  Reply reply;
  Prepare(path, reply);
  curl_easy_setopt(handles_->easy.get(), CURLOPT_TIMEOUT, kGetSeconds);
  Perform(reply);
  return reply;
}

Reply Http::Post(std::string_view path, std::string_view json) {
  const std::string body = Gzip(json);
  Reply reply;
  Prepare(path, reply);
  CURL* easy = handles_->easy.get();
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, handles_->post_headers.get());
  curl_easy_setopt(easy, CURLOPT_POSTFIELDS, body.data());
  curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  Perform(reply);
  return reply;
}

void Http::Prepare(std::string_view path, Reply& reply) {
  CURL* easy = handles_->easy.get();
  curl_easy_reset(easy);
  curl_easy_setopt(easy, CURLOPT_URL, std::string(options_.url).append(path).c_str());
  curl_easy_setopt(easy, CURLOPT_USERNAME, options_.write_key.c_str());
  curl_easy_setopt(easy, CURLOPT_PASSWORD, "");
  curl_easy_setopt(easy, CURLOPT_USERAGENT, "oncelog-cpp/" ONCELOG_SDK_VERSION);
  curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  // No limit on the whole request, which a slow link would never meet.
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, kStalledSeconds);
  curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, kStalledSeconds);
  curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, OnBody);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, &reply);
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, OnHeader);
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, &reply);
  if (!options_.ca_file.empty()) curl_easy_setopt(easy, CURLOPT_CAINFO, options_.ca_file.c_str());
}

void Http::Perform(Reply& reply) {
  CURLM* multi = handles_->multi.get();
  CURL* easy = handles_->easy.get();
  curl_multi_add_handle(multi, easy);
  int running = 0;
  while (!cancelled_() && curl_multi_perform(multi, &running) == CURLM_OK && running) {
    curl_multi_poll(multi, nullptr, 0, kCancelCheckMs, nullptr);
  }
  int unread = 0;
  const CURLMsg* done = curl_multi_info_read(multi, &unread);
  const CURLcode code = done ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
  if (code == CURLE_OK) {
    curl_off_t seconds = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &reply.status);
    curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &seconds);
    reply.retry_after = std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, kMaxRetryAfterSeconds));
  } else {
    reply.body = curl_easy_strerror(code);
  }
  curl_multi_remove_handle(multi, easy);
}

}  // namespace oncelog::sdk
