// The Admin service's messages, as the commands print them.
#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <string>

#include "base/status.h"

namespace oncelog::cli {

std::string TimeText(const google::protobuf::Timestamp& time);
absl::Status PrintJson(const google::protobuf::Message& message);

}  // namespace oncelog::cli
