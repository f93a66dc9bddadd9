// A record's identity: docs/import.md. Stored fingerprints outlive releases, so the rule must never change.
#pragma once

#include <cstdint>
#include <string_view>

#include "event/fingerprint.h"

namespace oncelog::importer {

// A place in a file, by content alone: a hash of all records up to it.
struct Position {
  std::uint64_t records = 0;
  event::Fingerprint chain;

  static Position Start(std::string_view origin);
  Position After(std::string_view content) const;

  friend bool operator==(const Position&, const Position&) = default;
};

// The id of the record that ends at `position`, in the file that is the `copy`th, from 0, to begin that way.
event::Fingerprint IdOf(const Position& position, std::uint64_t copy);

}  // namespace oncelog::importer
