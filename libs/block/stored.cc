#include "block/stored.h"

#include "absl/strings/str_cat.h"

namespace oncelog::block {
namespace {

constexpr char kFormat = 1;
constexpr char kLastPossibleFormat = 8;  // Text that strays into a stream starts with a higher byte.

}  // namespace

std::string Serialize(const google::protobuf::MessageLite& message) {
  std::string value(1, kFormat);
  if (!message.AppendToString(&value)) Die("a stored message is too large");
  return value;
}

absl::Status Parse(std::string_view value, google::protobuf::MessageLite& message) {
  if (value.starts_with(kFormat) && message.ParseFromString(value.substr(1))) return absl::OkStatus();
  if (!value.empty() && value[0] > kFormat && value[0] <= kLastPossibleFormat) {
    return absl::UnimplementedError(absl::StrCat("a record has format ", int{value[0]}, ", from a newer oncelog"));
  }
  return absl::DataLossError(absl::StrCat("a record is not a readable ", message.GetTypeName()));
}

}  // namespace oncelog::block
