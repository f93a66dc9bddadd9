#include "registry/client.h"

#include <grpcpp/channel.h>

#include "oncelog/v1/catalog.grpc.pb.h"
#include "registry/execute.h"
#include "rpc/status.h"

namespace oncelog::registry {
namespace {

v1::CatalogRequest RequestOf(const Command& command) {
  v1::CatalogRequest request;
  request.set_command(static_cast<v1::CatalogRequest::Command>(command.kind));
  request.set_operand(command.operand);
  request.set_force(command.force);
  request.set_prune(command.prune);
  request.set_author(command.author);
  return request;
}

Answer AnswerOf(const v1::CatalogResponse& response) {
  return {response.text(), response.differs(), response.refused()};
}

}  // namespace

absl::StatusOr<Answer> RunOn(stream::Log& log, const Command& command) {
  v1::CatalogResponse response;
  RETURN_IF_ERROR(Execute(*catalog::Catalog::Open(log), RequestOf(command), response));
  return AnswerOf(response);
}

absl::StatusOr<Answer> RunThrough(const std::shared_ptr<grpc::Channel>& channel, const std::string& token,
                                  const Command& command) {
  grpc::ClientContext call;
  if (!token.empty()) call.AddMetadata("authorization", "Bearer " + token);
  call.set_deadline(std::chrono::system_clock::now() + 5min);
  v1::CatalogResponse response;
  RETURN_IF_ERROR(rpc::FromGrpc(v1::Catalog::Stub(channel).Run(&call, RequestOf(command), &response)));
  return AnswerOf(response);
}

}  // namespace oncelog::registry
