#pragma once

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "base/bytes.h"

namespace oncelog::testing {

// An empty folder that goes away with this object.
class TempFolder {
 public:
  TempFolder() { std::filesystem::create_directories(path_); }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() / absl::StrCat("oncelog-test-", RandomId());
};

}  // namespace oncelog::testing
