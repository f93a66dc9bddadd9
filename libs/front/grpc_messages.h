// The messages of the Ingest service, to and from gRPC's buffers.
#pragma once

#include <grpcpp/support/byte_buffer.h>

#include <span>
#include <string_view>
#include <vector>

#include "tracking/encode.h"

namespace oncelog::front {

// A SendRequest whose fields point into its bytes. The generated class would copy each event into a string.
struct SendRequestView {
  // OutOfRange if it has too many events, and InvalidArgument if it is no SendRequest.
  absl::Status Parse(const grpc::ByteBuffer& buffer);

  grpc::Slice bytes;
  std::string_view write_key;
  std::vector<std::string_view> events;
};

grpc::ByteBuffer SendResponseOf(std::span<const tracking::Outcome> outcomes);

}  // namespace oncelog::front
