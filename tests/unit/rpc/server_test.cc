#include "rpc/server.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include "absl/strings/str_cat.h"
#include "oncelog/v1/ingest.grpc.pb.h"
#include "rpc/status.h"
#include "support/checks.h"

namespace oncelog::rpc {
namespace {

using testing::Must;

// The bytes of the first message that a method answers with.
std::string Ask(int port, const std::string& method, const std::string& request) {
  grpc::GenericStub stub(grpc::CreateChannel(absl::StrCat("127.0.0.1:", port), grpc::InsecureChannelCredentials()));
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  const auto call = stub.PrepareCall(&context, method, &queue);
  const auto await = [&queue] {
    void* tag = nullptr;
    bool ok = false;
    REQUIRE((queue.Next(&tag, &ok) && ok));
  };
  call->StartCall(&queue);
  await();
  grpc::Slice bytes(request);
  call->WriteLast(grpc::ByteBuffer(&bytes, 1), {}, &queue);
  await();
  grpc::ByteBuffer response;
  call->Read(&response, &queue);
  await();
  Must(FromGrpc(response.DumpToSingleSlice(&bytes)));
  return {bytes.begin(), bytes.end()};
}

TEST_CASE("a server reports its health and lists its services") {
  v1::Ingest::Service service;
  const auto server = Must(Server::Start({.address = "127.0.0.1:0", .services = {&service}}));
  const std::string serving = "\x08\x01";
  CHECK(Ask(server->port(), "/grpc.health.v1.Health/Check", "") == serving);
  const std::string list_services = "\x3a\x01*";
  CHECK(Ask(server->port(), "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", list_services)
            .contains("oncelog.v1.Ingest"));
}

TEST_CASE("a port is not shared, and is free again after a drain") {
  const auto first = Must(Server::Start({.address = "127.0.0.1:0"}));
  const std::string address = absl::StrCat("127.0.0.1:", first->port());
  const absl::Status refusal = Server::Start({.address = address}).status();
  CHECK(absl::IsFailedPrecondition(refusal));
  CHECK(refusal.message().contains(address));
  first->Drain(SteadyTime::max());
  Must(Server::Start({.address = address}));
}

TEST_CASE("a missing certificate is named") {
  CHECK(Server::Start({.address = "127.0.0.1:0", .tls = {"no.pem", "no.key"}}).status().message().contains("no.pem"));
}

TEST_CASE("a status keeps its code and message both ways") {
  CHECK(ToGrpc(absl::UnavailableError("later")).error_code() == grpc::UNAVAILABLE);
  CHECK(FromGrpc(ToGrpc(absl::NotFoundError("gone"))) == absl::NotFoundError("gone"));
  CHECK(FromGrpc(grpc::Status::OK).ok());
}

}  // namespace
}  // namespace oncelog::rpc
