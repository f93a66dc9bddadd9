#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/status.h"

namespace oncelog::config {

constexpr std::string_view kS3Scheme = "s3://";

// What is empty is left to the AWS SDK.
struct S3 {
  std::string endpoint;
  std::string region;
  std::string access_key;
  std::string secret_key;
  std::string ca_file;  // Empty: the system's authorities.

  friend bool operator==(const S3&, const S3&) = default;
};

struct Archive {
  std::string flow;
  std::string uri = "./archive";
  Duration flush = 30s;
  std::string time_zone = "UTC";
  Duration expire_after{};           // Zero: never.
  std::uint64_t buffer = 64 * kMiB;  // Per task.
  S3 s3;

  friend bool operator==(const Archive&, const Archive&) = default;
};

// An error's message says what is allowed.
absl::Status CheckArchiveUri(std::string_view text);

}  // namespace oncelog::config
