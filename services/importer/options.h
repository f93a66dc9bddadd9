// What the command line of `import` says. docs/import.md explains each option.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"

namespace oncelog::importer {

struct Options {
  std::vector<std::string> paths;  // Files, folders and globs; "-" is standard input.
  std::string source;
  bool follow = false;
  bool force = false;
  std::string origin;
  std::string state_dir;  // Empty: `import` in the data folder.

  std::string format;            // Empty: by each file's name.
  std::vector<std::string> map;  // Each FIELD=NAME.
  std::string event;
  std::string time_format;
  std::string time_zone = "UTC";
  std::string decimal;  // "." or ",". Empty: not said.
  std::vector<std::string> text_columns;

  std::string url;        // Empty: the configured listener.
  std::string write_key;  // Empty: the source's first.
  std::string ca_file;
  Duration timeout = 30s;
};

// Tells the user something that does not stop the import.
using Notify = std::function<void(std::string_view message)>;

}  // namespace oncelog::importer
