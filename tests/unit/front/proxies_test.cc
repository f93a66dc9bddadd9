#include "front/proxies.h"

#include "support/checks.h"

namespace oncelog::front {
namespace {

std::string Client(std::string_view peer, const std::vector<http::Field>& headers) {
  const std::vector<std::string> trusted = {"10.0.0.0/9", "192.0.2.1", "2001:db8::/32"};
  return testing::Must(Proxies::Parse(trusted)).ClientAddress(peer, headers);
}

TEST_CASE("the client is the last hop that is not a trusted proxy") {
  const std::string name = "X-Forwarded-For";
  CHECK(Client("10.127.0.1", {{name, "198.51.100.1, 203.0.113.7:443,192.0.2.1"}}) == "203.0.113.7");
  CHECK(Client("2001:db8::1", {{name, "198.51.100.1"}, {"x-forwarded-for", "203.0.113.7"}}) == "203.0.113.7");
  CHECK(Client("10.128.0.1", {{name, "203.0.113.7"}}) == "10.128.0.1");
  CHECK(Client("192.0.2.2:5000", {{name, "203.0.113.7"}}) == "192.0.2.2");
  CHECK(Client("10.0.0.1", {{name, "203.0.113.7, <script>, 10.0.0.2"}}) == "10.0.0.2");
  CHECK(Client("10.0.0.1", {}) == "10.0.0.1");
}

TEST_CASE("Forwarded counts where X-Forwarded-For is missing") {
  const http::Field forwarded{"Forwarded", R"(for=198.51.100.1, proto=https; For="[3fff::7]:80", for=10.0.0.2)"};
  CHECK(Client("10.0.0.1", {forwarded}) == "3fff::7");
  CHECK(Client("10.0.0.1", {forwarded, {"X-Forwarded-For", "203.0.113.7"}}) == "203.0.113.7");
}

TEST_CASE("a range that is none is refused") {
  for (const std::string range : {"", "proxy.example", "10.0.0.0/33", "10.0.0.0/", "::/129", "10.0.0"}) {
    CHECK(absl::IsInvalidArgument(Proxies::Parse({&range, 1}).status()));
  }
}

}  // namespace
}  // namespace oncelog::front
