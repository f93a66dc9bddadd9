#pragma once

#include <map>
#include <string>

#include "importer/decoder.h"
#include "importer/import.h"
#include "importer/memory.h"
#include "importer/progress.h"
#include "importer/sender.h"

namespace oncelog::importer {

// What the files of one command share. All that it is given must outlive it.
class Run {
 public:
  Run(const config::Config& config, const Options& chosen, post::Poster::Options destination, const Notify& print,
      Summary& counts);

  // The one that the options name, or else the file's name suggests.
  absl::StatusOr<const Format*> FormatOf(const std::string& path);
  // Has all that was read acknowledged, and then remembers it.
  absl::Status Commit();

  const Options& options;
  Summary& summary;
  Progress progress;
  const Notify notify;
  Sender sender;
  Memory memory;
  bool has_read_a_record = false;  // So the format is right.
  int dead_letters_told = 0;

 private:
  absl::StatusOr<Format> MakeFormat(const std::string& name) const;

  const config::Limits& limits_;
  std::map<std::string, Format> formats_;
};

}  // namespace oncelog::importer
