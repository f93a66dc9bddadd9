#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "support/checks.h"

namespace oncelog::testing {

// A loopback connection that sends exactly the bytes it is given, for what no HTTP library would send.
class RawClient {
 public:
  struct Answer {
    int status = 0;  // 0: the server closed the connection instead.
    std::string head;
    std::string body;
  };

  explicit RawClient(int port) {
    const timeval patience{.tv_sec = 30};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    connected_ = connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  }
  RawClient(const RawClient&) = delete;
  RawClient& operator=(const RawClient&) = delete;
  ~RawClient() { close(socket_); }

  static std::string Post(std::string_view target, std::string_view body, std::string_view header_lines = "") {
    return absl::StrCat("POST ", target, " HTTP/1.1\r\nHost: test\r\n", header_lines, "Content-Length: ", body.size(),
                        "\r\n\r\n", body);
  }
  static std::string Get(std::string_view target, std::string_view header_lines = "") {
    return absl::StrCat("GET ", target, " HTTP/1.1\r\nHost: test\r\n", header_lines, "\r\n");
  }

  bool connected() const { return connected_; }

  bool Send(std::string_view bytes) const {
    return send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == static_cast<ssize_t>(bytes.size());
  }

  Answer Receive(bool has_body = true) {
    constexpr std::string_view kLength = "Content-Length: ";
    while (!input_.contains("\r\n\r\n")) {
      if (!ReadMore()) return {};
    }
    Answer answer{.status = std::stoi(input_.substr(9, 3)), .head = Take(input_.find("\r\n\r\n") + 4)};
    const std::size_t at = answer.head.find(kLength);
    const std::size_t length = has_body && at != std::string::npos ? std::stoul(&answer.head[at + kLength.size()]) : 0;
    while (input_.size() < length) REQUIRE(ReadMore());
    answer.body = Take(length);
    return answer;
  }

  Answer Ask(std::string_view request) {
    REQUIRE(Send(request));
    return Receive();
  }

  // Waits for the server to close the connection. False if it sends more instead.
  bool Closed() { return input_.empty() && !ReadMore(); }

 private:
  bool ReadMore() {
    std::array<char, 16'384> buffer{};
    const ssize_t bytes = recv(socket_, buffer.data(), buffer.size(), 0);
    if (bytes < 0 && errno == EAGAIN) FAIL("the server neither answered nor closed the connection");
    if (bytes > 0) input_.append(buffer.data(), bytes);
    return bytes > 0;
  }

  std::string Take(std::size_t bytes) {
    std::string taken = input_.substr(0, bytes);
    input_.erase(0, bytes);
    return taken;
  }

  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  bool connected_ = false;
  std::string input_;
};

}  // namespace oncelog::testing
