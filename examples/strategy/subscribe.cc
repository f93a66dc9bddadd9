// Prints the strategy feed as JSON Lines, and resumes after a broken connection.
// usage: [ONCELOG_TOKEN=...] strategy_subscribe HOST:PORT [PATTERN...]
#include <google/protobuf/util/json_util.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <cstdlib>
#include <iostream>
#include <thread>

#include "oncelog/v1/strategy.grpc.pb.h"

namespace {

namespace v1 = oncelog::v1;

void Print(const v1::SubscribeResponse& response) {
  for (const v1::FeedGap& gap : response.gaps()) {
    std::cerr << "missed " << (gap.has_missed() ? std::to_string(gap.missed()) : "some") << " events\n";
  }
  for (const v1::Event& event : response.events()) {
    std::string json;
    if (google::protobuf::util::MessageToJsonString(event, &json).ok()) std::cout << json << '\n';
  }
  std::cout.flush();
}

// Keeps the cursor of `request` up to date.
grpc::Status Follow(v1::Strategy::Stub& stub, v1::SubscribeRequest& request) {
  grpc::ClientContext call;
  call.set_wait_for_ready(true);
  if (const char* token = std::getenv("ONCELOG_TOKEN"))
    call.AddMetadata("authorization", std::string("Bearer ") + token);
  const auto reader = stub.Subscribe(&call, request);
  for (v1::SubscribeResponse response; reader->Read(&response);) {
    if (request.cursor().empty()) std::cerr << "subscribed\n";
    Print(response);
    request.set_cursor(response.cursor());
  }
  return reader->Finish();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: strategy_subscribe HOST:PORT [PATTERN...]\n";
    return EXIT_FAILURE;
  }
  const auto stub = v1::Strategy::NewStub(grpc::CreateChannel(argv[1], grpc::InsecureChannelCredentials()));
  v1::SubscribeRequest request;
  request.mutable_events()->Assign(argv + 2, argv + argc);
  while (true) {
    const grpc::Status status = Follow(*stub, request);
    if (status.error_code() != grpc::UNAVAILABLE && status.error_code() != grpc::CANCELLED) {
      std::cerr << status.error_message() << '\n';
      return EXIT_FAILURE;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}
