#include "base/json.h"

#include <simdjson.h>

namespace oncelog {

void AppendJsonString(std::string& out, std::string_view text) {
  thread_local simdjson::builder::string_builder builder;
  builder.clear();
  builder.escape_and_append_with_quotes(text);
  out += builder.view().value();
}

std::string JsonString(std::string_view text) {
  std::string quoted;
  AppendJsonString(quoted, text);
  return quoted;
}

}  // namespace oncelog
