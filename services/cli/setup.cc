#include "cli/setup.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "topology/topology.h"

namespace oncelog::cli {

absl::StatusOr<config::Loaded> ParseConfig(const std::string& text, const std::string& file, Role role) {
  return config::Parse(text, file,
                       {.check_kafka_setting = stream::CheckKafkaSetting, .check_tls_files = role == Role::kServer});
}

absl::StatusOr<config::Config> LoadConfig(const std::string& file, Role role) {
  ASSIGN_OR_RETURN(const std::string text, config::ReadConfigFile(file));
  ASSIGN_OR_RETURN(config::Loaded loaded, ParseConfig(text, file, role));
  return std::move(loaded.config);
}

bool HasFlow(const config::Config& config, std::string_view flow) {
  return flow == topology::kSystemFlow || std::ranges::contains(config.flows, flow, &config::Flow::name);
}

absl::Status UnknownFlow(const config::Config& config, std::string_view flow) {
  const std::string names =
      absl::StrJoin(config.flows, ", ", [](std::string* out, const config::Flow& known) { *out += known.name; });
  return absl::NotFoundError(
      absl::StrCat("unknown flow \"", flow, "\"; the configuration has ", names.empty() ? "no flows" : names));
}

stream::KafkaOptions KafkaOptionsOf(const config::Config& config) {
  return {.topic_prefix = config.kafka->topic_prefix,
          .client = config.kafka->client,
          .retention = config.retention,
          .create_topics = config.kafka->create_topics,
          .replicas = config.kafka->replicas,
          .broker_sync = !config.kafka->unsafe_skip_broker_sync};
}

stream::EmbeddedOptions EmbeddedOptionsOf(const config::Config& config) {
  return {.folder = Path(config.data_dir) / "log",
          .retention = config.retention,
          .unread_cap_bytes = config.embedded.unread_cap};
}

}  // namespace oncelog::cli
