// From the configuration file to what every command starts with.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "config/load.h"
#include "stream/embedded.h"
#include "stream/kafka.h"

namespace oncelog::cli {

// What a command needs of the configuration: only one that listens must be able to read the private keys.
enum class Role : std::uint8_t { kServer, kClient };

absl::StatusOr<config::Loaded> ParseConfig(const std::string& text, const std::string& file, Role role);
absl::StatusOr<config::Config> LoadConfig(const std::string& file, Role role);

// Whether `config` has the flow, or it is the built-in one.
bool HasFlow(const config::Config& config, std::string_view flow);
// NotFound, naming the flows that `config` has.
absl::Status UnknownFlow(const config::Config& config, std::string_view flow);

// `config.kafka` must be set.
stream::KafkaOptions KafkaOptionsOf(const config::Config& config);
stream::EmbeddedOptions EmbeddedOptionsOf(const config::Config& config);

}  // namespace oncelog::cli
