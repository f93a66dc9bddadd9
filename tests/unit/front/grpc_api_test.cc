#include <grpcpp/create_channel.h>

#include <future>
#include <thread>

#include "base/file_system.h"
#include "fixture.h"
#include "front/grpc_messages.h"
#include "oncelog/v1/ingest.grpc.pb.h"
#include "support/certificate.h"

namespace oncelog::front {
namespace {

auto Connect(const Node& node, const auto& credentials) {
  grpc::ChannelArguments arguments;
  arguments.SetSslTargetNameOverride("localhost");
  return v1::Ingest::NewStub(
      grpc::CreateCustomChannel(absl::StrCat("127.0.0.1:", node.grpc_port), credentials, arguments));
}

auto Connect(const Node& node) { return Connect(node, grpc::InsecureChannelCredentials()); }

v1::SendRequest RequestOf(const std::vector<std::string>& events, std::string_view write_key = "second") {
  v1::SendRequest request;
  request.set_write_key(write_key);
  for (const std::string& event : events) request.add_events(event);
  return request;
}

grpc::StatusCode Send(v1::Ingest::Stub& stub, const v1::SendRequest& request) {
  grpc::ClientContext context;
  v1::SendResponse response;
  return stub.Send(&context, request, &response).error_code();
}

TEST_CASE("Send answers with a result for each event") {
  Node node;
  grpc::ClientContext context;
  v1::SendResponse response;
  const std::string direct = R"({"type":"page","userId":"u","context":{"direct":true}})";
  REQUIRE(Connect(node)->Send(&context, RequestOf({kEvent, "{oops", direct}), &response).ok());
  const std::vector<std::string> records = node.intake.TakeRecords();
  REQUIRE(records.size() == 3);
  REQUIRE(response.results_size() == 3);
  for (int i = 0; i < 3; ++i) {
    CHECK(records[i].contains(absl::StrCat(R"("fingerprint":")", response.results(i).fingerprint(), "\"")));
    CHECK(response.results(i).dead_letter_reason() == (i == 1 ? "invalid_json" : ""));
  }
  CHECK(records[2].contains(R"("ip":"127.0.0.1")"));
}

TEST_CASE("Send's errors tell whether to try again") {
  Node node({.limits = {.body_bytes = 100'000}});
  const auto stub = Connect(node);
  CHECK(Send(*stub, RequestOf({kEvent}, "wrong")) == grpc::UNAUTHENTICATED);
  CHECK(Send(*stub, RequestOf({std::string(100'000, ' ')})) == grpc::RESOURCE_EXHAUSTED);
  CHECK(Send(*stub, RequestOf(std::vector<std::string>(20'000, "0"))) == grpc::INVALID_ARGUMENT);
  node.intake.FailWith(absl::ResourceExhaustedError("full"));
  CHECK(Send(*stub, RequestOf({kEvent})) == grpc::UNAVAILABLE);
  CHECK(node.intake.TakeRecords().empty());
}

TEST_CASE("a request is read as protobuf reads it, however it is cut") {
  v1::SendRequest sent = RequestOf({kEvent, "", std::string(300, 'x')});
  sent.mutable_unknown_fields()->AddVarint(9, 1U << 20U);
  const std::string bytes = sent.SerializeAsString() + RequestOf({"more"}, "later").SerializeAsString();
  for (std::size_t size = 0; size <= bytes.size(); ++size) {
    const std::array halves = {grpc::Slice(bytes.data(), size / 2),
                               grpc::Slice(bytes.substr(size / 2, size - (size / 2)))};
    SendRequestView view;
    v1::SendRequest expected;
    const bool is_whole = expected.ParseFromString(bytes.substr(0, size));
    REQUIRE(view.Parse(grpc::ByteBuffer(halves.data(), halves.size())).ok() == is_whole);
    if (!is_whole) continue;
    CHECK(view.write_key == expected.write_key());
    CHECK(std::ranges::equal(view.events, expected.events()));
  }
}

TEST_CASE("gRPC uses the TLS certificate") {
  const testing::Certificate certificate;
  const Node node({.tls = certificate.tls()});
  const std::string root = testing::Must(FileSystem::Real().ReadWhole(certificate.tls().certificate));
  CHECK(Send(*Connect(node, grpc::SslCredentials({.pem_root_certs = root})), RequestOf({kEvent})) == grpc::OK);
  CHECK(Send(*Connect(node), RequestOf({kEvent})) == grpc::UNAVAILABLE);
}

TEST_CASE("a stream's requests wait for the disk together, and are answered in order") {
  Node node;
  node.intake.Stall();
  grpc::ClientContext context;
  const auto stream = Connect(node)->SendStream(&context);
  for (std::size_t events = 1; events <= 3; ++events) REQUIRE(stream->Write(RequestOf(std::vector(events, kEvent))));
  REQUIRE(stream->WritesDone());
  auto stalled = node.intake.TakeStalled(3);
  for (const int i : {2, 0, 1}) stalled[i](absl::OkStatus());
  v1::SendResponse response;
  for (int events = 1; events <= 3; ++events) {
    REQUIRE(stream->Read(&response));
    CHECK(response.results_size() == events);
  }
  CHECK_FALSE(stream->Read(&response));
  CHECK(stream->Finish().ok());
}

TEST_CASE("a long stream is answered up to its first error") {
  const Node node;
  grpc::ClientContext context;
  const auto stream = Connect(node)->SendStream(&context);
  for (int i = 0; i < 300; ++i) REQUIRE(stream->Write(RequestOf({kEvent})));
  stream->Write(RequestOf({kEvent}, "wrong"));
  int answers = 0;
  for (v1::SendResponse response; stream->Read(&response);) ++answers;
  CHECK(answers == 300);
  CHECK(stream->Finish().error_code() == grpc::UNAUTHENTICATED);
}

TEST_CASE("draining answers a stream's requests and then ends it") {
  Node node;
  node.intake.Stall();
  grpc::ClientContext context;
  auto stream = Connect(node)->SendStream(&context);
  REQUIRE(stream->Write(RequestOf({kEvent})));
  auto stalled = node.intake.TakeStalled(1);
  const std::jthread draining([&] { node.front->Drain(Clock::System().Steady() + 5s); });
  stalled.front()(absl::OkStatus());
  v1::SendResponse response;
  CHECK(stream->Read(&response));
  CHECK_FALSE(stream->Read(&response));
  CHECK(stream->Finish().error_message() == "The server is stopping. Open a new stream.");
}

TEST_CASE("draining does not wait for a stuck disk, whose late answers are harmless") {
  Node node;
  node.intake.Stall();
  const auto stub = Connect(node);
  auto unary = std::async(std::launch::async, [&] { return Send(*stub, RequestOf({kEvent})); });
  grpc::ClientContext context;
  const auto stream = stub->SendStream(&context);
  REQUIRE(stream->Write(RequestOf({kEvent})));
  testing::RawClient http(node.http_port);
  REQUIRE(http.Send(testing::RawClient::Post("/v1/track", kEvent, kBasic)));
  auto stalled = node.intake.TakeStalled(3);

  node.front->Drain(Clock::System().Steady() + 20ms);
  node.front.reset();
  for (Intake::Done& done : stalled) done(absl::OkStatus());
  CHECK(unary.get() != grpc::OK);
  CHECK_FALSE(stream->Finish().ok());
  CHECK(http.Closed());
}

}  // namespace
}  // namespace oncelog::front
