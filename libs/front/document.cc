#include "front/document.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/bytes.h"
#include "front/gzip.h"

namespace oncelog::front {

Document::Document(std::string_view content_type, std::string_view cache_control, std::string body)
    : content_type_(content_type),
      cache_control_(cache_control),
      body_(std::move(body)),
      gzipped_(Gzipped(body_)),
      tag_(absl::StrCat("\"", absl::Hex(StableHash(body_), absl::kZeroPad16), "\"")) {}

http::Response Document::Serve(const http::Request& request) const {
  static const RE2 kTakesGzip(R"((?i)\bgzip\s*($|,|;\s*q=[0.]*[1-9]))");
  http::Response response{
      .content_type = content_type_,
      .headers = {{"Cache-Control", cache_control_},
                  {"ETag", "W/" + tag_},
                  {"Vary", "Accept-Encoding"},
                  {"Date", absl::FormatTime("%a, %d %b %Y %H:%M:%S GMT", absl::Now(), absl::UTCTimeZone())},
                  {"X-Content-Type-Options", "nosniff"},
                  {"Cross-Origin-Resource-Policy", "cross-origin"}}};
  if (request.Header("If-None-Match").contains(tag_)) {
    response.status = 304;
  } else if (RE2::PartialMatch(request.Header("Accept-Encoding"), kTakesGzip)) {
    response.headers.emplace_back("Content-Encoding", "gzip");
    response.body = gzipped_;
  } else {
    response.body = body_;
  }
  return response;
}

}  // namespace oncelog::front
