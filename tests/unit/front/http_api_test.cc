#include <curl/curl.h>

#include "absl/strings/escaping.h"
#include "base/file_system.h"
#include "fixture.h"
#include "front/gzip.h"
#include "metrics/metrics.h"
#include "support/certificate.h"

namespace oncelog::front {
namespace {

using testing::Must;
using testing::RawClient;

const std::string kGzip = "Content-Encoding: gzip\r\n";
const std::string kLoopbackIp = R"("ip":"127.0.0.1")";

TEST_CASE("every route stores its event, and device routes add the client's address") {
  Node node;
  for (const std::string type : {"track", "page", "screen", "identify", "group", "alias"}) {
    for (const std::string& name : {type, type.substr(0, 1)}) {
      CHECK(node.Post("/v1/" + name, R"({"userId":"u","event":"e"})", kBasic).body == R"({"success":true})");
      const std::string record = node.TakeRecord();
      CHECK(record.contains(R"("type":")" + type));
      CHECK(record.contains(kLoopbackIp) == (name != type));
    }
  }
  for (const std::string path : {"/v1/batch", "//v1/batch", "/v1/import/", "/v1/b", "/beacon/v1/batch"}) {
    CHECK(node.Post(path, kBatch, kBasic).status == 200);
    CHECK(node.TakeRecord().contains(kLoopbackIp) == (path == "/v1/b" || path == "/beacon/v1/batch"));
  }
  node.Post("/v1/track", kEvent, kBasic + "Origin: https://shop.example\r\n");
  CHECK(node.TakeRecord().contains(kLoopbackIp));
}

TEST_CASE("telemetry and empty batches succeed and store nothing; other requests get a JSON error") {
  Node node;
  CHECK(node.Post("/v1/m", "anything").status == 200);
  CHECK(node.Post("/v1/batch", R"({"batch":[]})", kBasic).status == 200);
  CHECK(node.Post("/v2/track", kEvent, kBasic).status == 404);
  CHECK(node.Ask(RawClient::Get("/v1/track")).head.contains("Allow: POST"));
  const RawClient::Answer answer = node.Post("/v1/batch", R"({"batch":[)", kBasic);
  CHECK(answer.status == 400);
  CHECK(answer.body.starts_with(R"({"code":"bad_request","message":"The body is not valid JSON)"));
  CHECK(node.intake.TakeRecords().empty());
}

TEST_CASE("the write key comes from Basic authorization, the body or the query") {
  Node node;
  const std::string keyed = R"({"batch":[)" + kEvent + R"(],"writeKey":"blog-key"})";
  const auto source = [&](std::string_view target, std::string_view body, std::string_view headers) {
    if (node.Post(target, body, headers).status == 401) return std::string("nobody");
    const std::string record = node.TakeRecord();
    const std::size_t start = record.find(R"("source":")") + 10;
    return record.substr(start, record.find('"', start) - start);
  };
  CHECK(source("/v1/batch", kBatch, "authorization: basic " + absl::Base64Escape("second") + "\r\n") == "shop");
  CHECK(source("/v1/batch", keyed, "Authorization: Bearer second\r\n") == "blog");
  CHECK(source("/v1/batch", keyed, "Authorization: Basic " + absl::Base64Escape("proxy:secret") + "\r\n") == "blog");
  CHECK(source("/v1/batch?writeKey=blog%2Dkey", kBatch, "") == "blog");
  CHECK(source("/v1/batch?writeKey=oncelog-verify-second", kBatch, "") == "_verify");
  CHECK(source("/v1/batch?writeKey=oncelog-verify-", kBatch, "") == "nobody");
  CHECK(source("/v1/batch", kBatch, "Authorization: Bearer second\r\n") == "nobody");

  node.config.sources = {{"shop", {"third"}}};
  node.front->Reload(node.config);
  CHECK(source("/v1/batch?writeKey=third", kBatch, "") == "shop");
  CHECK(source("/v1/batch", kBatch, kBasic) == "nobody");
}

TEST_CASE("gzip is undone, up to the limit on a body") {
  Node node({.limits = {.body_bytes = 10'000}});
  const std::string full = kBatch + std::string(10'000 - kBatch.size(), ' ');
  CHECK(node.Post("/v1/batch", Gzipped(full), kBasic + kGzip).status == 200);
  CHECK(node.Post("/v1/batch", Gzipped(full.substr(0, 9990)) + Gzipped(full.substr(9990)), kBasic + kGzip).status ==
        200);
  CHECK(node.intake.TakeRecords().size() == 2);
  CHECK(node.Post("/v1/batch", Gzipped(full + " "), kBasic + kGzip).body.contains("too_large"));
  CHECK(node.Post("/v1/batch", Gzipped(kBatch).substr(0, 20), kBasic + kGzip).status == 400);
  CHECK(node.Post("/v1/batch", kBatch, kBasic + kGzip).body.contains("not valid gzip"));
  CHECK(node.Post("/v1/batch", kBatch, kBasic + "Content-Encoding: br\r\n").status == 400);
}

TEST_CASE("a full or failed disk gets an answer that clients retry") {
  Node node;
  for (const auto& [failure, status] : {std::pair(absl::ResourceExhaustedError("full"), 429),
                                        {absl::UnavailableError("stopping"), 503},
                                        {absl::InternalError("odd"), 503}}) {
    node.intake.FailWith(failure);
    const RawClient::Answer answer = node.Post("/v1/track", kEvent, kBasic);
    CHECK(answer.status == status);
    CHECK(answer.head.contains("Retry-After: 1\r\nX-RateLimit-Reset: 1\r\n"));
  }
}

TEST_CASE("events that wait for the disk count as in flight, at their full size") {
  Node node({.limits = {.body_bytes = 10'000, .in_flight_bytes = 10'000}});
  node.intake.Stall();
  RawClient waiting(node.http_port);
  const std::string event = R"({"userId":"u","p":")" + std::string(9950, 'x') + "\"}";
  REQUIRE(waiting.Send(RawClient::Post("/v1/page", Gzipped(event), kBasic + kGzip)));
  auto stalled = node.intake.TakeStalled(1);
  CHECK(node.Post("/v1/track", kEvent, kBasic).status == 429);
  stalled.front()(absl::OkStatus());
  CHECK(waiting.Receive().status == 200);
  CHECK(node.Post("/v1/track", kEvent, kBasic).status == 200);
}

TEST_CASE("browsers are allowed in, and can read errors too") {
  const Node node({.limits = {.body_bytes = 10}});
  const std::string origin = "Origin: https://shop.example\r\n";
  const RawClient::Answer preflight =
      node.Ask("OPTIONS /v1/t HTTP/1.1\r\nAccess-Control-Request-Headers: authorization,x-a\r\n" + origin + "\r\n");
  CHECK(preflight.status == 204);
  CHECK(preflight.head.contains("Access-Control-Allow-Headers: authorization,x-a\r\n"));
  for (const std::string& head :
       {preflight.head, node.Post("/v1/t", "{}", origin).head, node.Post("/v1/t", kEvent, origin).head}) {
    CHECK(head.contains("Access-Control-Allow-Origin: https://shop.example\r\n"));
    CHECK(head.contains("Access-Control-Allow-Credentials: true\r\n"));
    CHECK(head.contains("Access-Control-Expose-Headers: Retry-After, X-RateLimit-Reset, Date, ETag\r\n"));
  }
}

TEST_CASE("SDKs fetch their settings") {
  const Node node;
  CHECK(node.Ask(RawClient::Get("/v1/projects/second/settings")).body ==
        R"({"integrations":{"Segment.io":{"apiKey":"second","apiHost":"test/v1"}},"metrics":{"sampleRate":0}})");
  CHECK(node.Ask(RawClient::Get("/sourceConfig/?p=npm&writeKey=second")).body ==
        R"({"source":{"id":"shop","enabled":true,"config":{},"destinations":[]}})");
  CHECK(node.Ask(RawClient::Get("/v1/projects/wrong/settings")).status == 401);
  const Node proxied({.public_host = "t.example"});
  CHECK(proxied.Ask(RawClient::Get("/v1/projects/second/settings")).body.contains(R"("t.example/v1")"));
}

TEST_CASE("a pixel always gets its image, with the status of its event") {
  Node node;
  const std::string data = absl::WebSafeBase64Escape(R"({"writeKey":"second","userId":"u","p":{"a":"b c"}})");
  for (const std::string& query : {"data=" + data, std::string("writeKey=second&userId=u&p.a=b+c")}) {
    const RawClient::Answer answer = node.Ask(RawClient::Get("/v1/pixel/page?" + query));
    CHECK(answer.status == 200);
    CHECK(answer.head.contains("Content-Type: image/gif\r\nCache-Control: no-store"));
    const std::string record = node.TakeRecord();
    CHECK(record.contains(R"("p":{"a":"b c"})"));
    CHECK_FALSE(record.contains("second"));
  }
  CHECK(node.Ask(RawClient::Get("/v1/pixel/page?writeKey=second&userId=%FF")).status == 200);
  CHECK(node.TakeRecord().contains("\"userId\":\"\uFFFD\""));
  const RawClient::Answer refusal = node.Ask(RawClient::Get("/v1/pixel/track?userId=u"));
  CHECK(refusal.status == 401);
  CHECK(absl::Base64Escape(refusal.body) == "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAICRAEAOw==");
}

TEST_CASE("a forwarded address is believed only from a trusted proxy") {
  const std::string headers = kBasic + "X-Forwarded-For: 203.0.113.7\r\n";
  Node direct;
  direct.Post("/v1/t", kEvent, headers);
  CHECK(direct.TakeRecord().contains(kLoopbackIp));
  Node proxied({.trusted_proxies = {"127.0.0.0/8"}});
  proxied.Post("/v1/t", kEvent, headers);
  CHECK(proxied.TakeRecord().contains(R"("ip":"203.0.113.7")"));
}

TEST_CASE("requests, events and dead letters are counted once they are stored") {
  Node node;
  const auto counts = [] {
    using metrics::GetCounter;
    return std::array{
        GetCounter("access_events_total", "", {{"source", "shop"}}).Value(),
        GetCounter("access_dead_letters_total", "", {{"source", "shop"}, {"reason", "unknown_type"}}).Value(),
        GetCounter("access_requests_total", "", {{"protocol", "http"}, {"status", "503"}}).Value()};
  };
  const auto before = counts();
  const std::string body = absl::StrCat(R"({"batch":[)", kEvent, ",{},", kEvent, "]}");
  CHECK(node.Post("/v1/batch", body, kBasic).status == 200);
  node.intake.FailWith(absl::UnavailableError("stopping"));
  node.Post("/v1/batch", body, kBasic);
  CHECK(counts() == std::array{before[0] + 2, before[1] + 1, before[2] + 1});
}

TEST_CASE("HTTPS works with a client that checks the certificate") {
  const testing::Certificate certificate;
  Node node({.tls = certificate.tls()});
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(), &curl_easy_cleanup);
  const auto post = [&](const std::string& body) {
    std::string answer;
    const curl_write_callback keep = [](char* data, std::size_t, std::size_t bytes, void* out) {
      static_cast<std::string*>(out)->append(data, bytes);
      return bytes;
    };
    curl_easy_setopt(curl.get(), CURLOPT_URL,
                     absl::StrCat("https://second:@localhost:", node.https_port, "/v1/b").c_str());
    curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
    curl_easy_setopt(curl.get(), CURLOPT_CAINFO, certificate.tls().certificate.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, body.c_str());
    curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, keep);
    curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &answer);
    REQUIRE(curl_easy_perform(curl.get()) == CURLE_OK);
    return answer;
  };
  CHECK(post(kBatch) == R"({"success":true})");
  CHECK(post(kBatch + std::string(2 * kMiB, ' ')) == R"({"success":true})");
  CHECK(post(std::string(17 * kMiB, ' ')).contains("too_large"));
  CHECK(node.intake.TakeRecords().size() == 2);
}

TEST_CASE("requests recorded from real SDKs give the right records") {
  const Path folder = Path(ONCELOG_SOURCE_DIR) / "../shared/samples/tracking";
  if (!exists(folder)) SKIP("no recorded requests in " << folder);
  Node node;
  const auto records = [&](const std::string& file, std::size_t count) {
    const std::string body = Must(FileSystem::Real().ReadWhole(folder / file));
    REQUIRE(node.Post("/v1/batch", body, file.ends_with(".gz") ? kBasic + kGzip : kBasic).status == 200);
    std::vector<std::string> stored = node.intake.TakeRecords();
    REQUIRE(stored.size() == count);
    for (const std::string& record : stored) CHECK_FALSE((record.contains("wk_test") || record.contains("\"reason\"")));
    return stored;
  };
  const auto fingerprint = [](const std::string& record) { return record.substr(record.find("\"fingerprint\""), 48); };
  const std::string imported = R"("timestamp":"2020-03-04T05:06:07.000Z")";

  records("01-segment-node-six-types.json", 6);
  for (const std::string& record : records("02-segment-node-caller-times.json", 3)) CHECK(record.contains(imported));
  CHECK(fingerprint(records("03-segment-node-first-try.json", 1)[0]) ==
        fingerprint(records("04-segment-node-retry.json", 1)[0]));
  records("05-rudder-node-identify.json.gz", 1);
  records("06-rudder-node-five-types.json.gz", 5);
  CHECK(records("07-rudder-node-caller-time.json.gz", 1)[0].contains(imported));
  CHECK(records("08-rudder-node-awkward-values.json.gz", 1)[0].contains(
      R"({"note":"café ☕ 😀","cut":"\ufffd","nul":"a\u0000b","big":1e+21,"none":null,)"));
  records("09-rudder-node-no-gzip.json", 1);
}

}  // namespace
}  // namespace oncelog::front
