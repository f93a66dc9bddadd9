// Values in oncelog's own streams: a format byte, then a message of storage.proto.
#pragma once

#include <string>
#include <string_view>

#include "base/status.h"
#include "oncelog/v1/storage.pb.h"  // IWYU pragma: export

namespace oncelog::block {

std::string Serialize(const google::protobuf::MessageLite& message);

// DataLoss if the bytes are damaged; Unimplemented if a newer oncelog wrote them.
absl::Status Parse(std::string_view value, google::protobuf::MessageLite& message);

}  // namespace oncelog::block
