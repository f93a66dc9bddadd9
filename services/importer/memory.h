#pragma once

#include <map>
#include <set>

#include "base/file_system.h"
#include "importer/family.h"
#include "importer/options.h"

namespace oncelog::importer {

// The families of earlier imports, one file each in a folder. Losing any of it doubles nothing, so trouble with the
// disk stops no import.
class Memory {
 public:
  Memory(Path folder, Notify notify) : folder_(std::move(folder)), notify_(std::move(notify)) {}

  // That of the files whose first record ends at `first`. It is written by the next Save.
  Family& Of(const Position& first);
  // Only once all that the families speak of has been acknowledged.
  void Save();
  // Removes what no import has used for a long time.
  void Expire() const;

 private:
  absl::Status Write() const;

  Path folder_;
  Notify notify_;
  std::map<event::Fingerprint, Family> families_;
  std::set<event::Fingerprint> unsaved_;
  bool complained_ = false;
};

}  // namespace oncelog::importer
