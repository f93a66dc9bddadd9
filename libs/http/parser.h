// Internal to this library.
#pragma once

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>

#include "http/server.h"

namespace oncelog::http {

// Parses one request straight into a Request, without Beast's own message in between.
class Parser final : public boost::beast::http::basic_parser<true> {
 public:
  Parser(Request& request, std::uint64_t body_bytes_max) : request_(request) {
    header_limit(kHeadBytesMax);
    body_limit(body_bytes_max);
    eager(true);
  }

  bool is_http_1_0() const { return version_ == 10; }

 private:
  using Text = boost::beast::string_view;
  using ErrorCode = boost::beast::error_code;

  // A declared length is only a claim: more room is made as the bytes come.
  static constexpr std::uint64_t kReserveBytesMax = 512 * kKiB;

  void on_request_impl(boost::beast::http::verb, Text method, Text target, int version, ErrorCode&) override {
    request_.method = method;
    request_.target = target;
    version_ = version;
  }
  void on_field_impl(boost::beast::http::field, Text name, Text value, ErrorCode&) override {
    request_.headers.emplace_back(name, value);
  }
  void on_body_init_impl(const boost::optional<std::uint64_t>& length, ErrorCode&) override {
    request_.body.reserve(std::min(length.value_or(0), kReserveBytesMax));
  }
  std::size_t on_body_impl(Text piece, ErrorCode&) override {
    request_.body.append(piece.data(), piece.size());
    return piece.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t, Text piece, ErrorCode& error) override {
    return on_body_impl(piece, error);
  }

  void on_response_impl(int, Text, int, ErrorCode&) override {}
  void on_trailer_field_impl(boost::beast::http::field, Text, Text, ErrorCode&) override {}
  void on_header_impl(ErrorCode&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, ErrorCode&) override {}
  void on_finish_impl(ErrorCode&) override {}

  Request& request_;
  int version_ = 11;
};

}  // namespace oncelog::http
