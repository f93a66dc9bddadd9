#pragma once

#include <string>
#include <string_view>

#include "http/message.h"

namespace oncelog::front {

// Something that many clients fetch and keep: it is compressed once, and has an ETag.
class Document {
 public:
  Document(std::string_view content_type, std::string_view cache_control, std::string body);

  http::Response Serve(const http::Request& request) const;

 private:
  std::string content_type_;
  std::string cache_control_;
  std::string body_;
  std::string gzipped_;
  std::string tag_;
};

}  // namespace oncelog::front
