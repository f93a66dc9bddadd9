// YAML as the JSON that it stands for. Unlike the configuration, a schema must tell 1 from "1". Internal.
#pragma once

#include <string>

#include "catalog/dom.h"

namespace oncelog::catalog {

// InvalidArgument, naming the line, unless `text` is one document with something in it.
absl::StatusOr<JsonDocument> ParseYaml(const std::string& text);
std::string ToYaml(const Json& value);

}  // namespace oncelog::catalog
