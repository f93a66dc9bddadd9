#include "archive/reader.h"
namespace oncelog::archive {
absl::Status Read(const config::Archive&, WallTime, WallTime, const std::function<absl::Status(std::string_view)>&) {
  return absl::UnimplementedError("archive");
}
}  // namespace oncelog::archive
