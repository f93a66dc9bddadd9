// From a YAML file to a checked Config.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/status.h"
#include "config/config.h"
#include "config/values.h"

namespace oncelog::config {

struct LoadOptions {
  Environment environment = ProcessEnvironment;
  // Judges one member of `kafka.client`.
  std::function<absl::Status(const std::string& name, const std::string& value)> check_kafka_setting =
      [](const std::string&, const std::string&) { return absl::OkStatus(); };
  // Off for a command that does not listen, whose user need not be able to read the private keys.
  bool check_tls_files = true;
};

struct Loaded {
  Config config;
  // The settings that are read only at start, by dotted name. Holds secrets.
  std::map<std::string, std::string> fixed;
  std::vector<std::string> reloading;  // The names of the other settings outside lists.
};

absl::StatusOr<std::string> ReadConfigFile(const std::string& path);

// InvalidArgument lists every mistake, one a line, as "FILE:LINE: setting: problem". It never holds a secret.
absl::StatusOr<Loaded> Parse(const std::string& text, const std::string& file, const LoadOptions& options = {});

// The names of the settings that differ and take effect only at the next start.
std::vector<std::string> NeedingRestart(const Loaded& running, const Loaded& wanted);

}  // namespace oncelog::config
