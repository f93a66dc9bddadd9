#include "cli/message_text.h"

#include <google/protobuf/json/json.h>
#include <google/protobuf/util/time_util.h>

#include "base/clock.h"
#include "cli/output.h"

namespace oncelog::cli {

std::string TimeText(const google::protobuf::Timestamp& time) {
  return FormatTime(FromMicros(google::protobuf::util::TimeUtil::TimestampToMilliseconds(time) * 1000));
}

absl::Status PrintJson(const google::protobuf::Message& message) {
  std::string json;
  RETURN_IF_ERROR(google::protobuf::json::MessageToJsonString(
      message, &json, {.always_print_fields_with_no_presence = true, .unquote_int64_if_possible = true}));
  return Print(json + "\n");
}

}  // namespace oncelog::cli
