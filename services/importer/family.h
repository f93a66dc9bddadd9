#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "importer/identity.h"

namespace oncelog::importer {

// The known files that have the same first record. Content alone cannot tell the lines that two of them share from
// one file read twice, so those lines are sent once for each file that is seen to part from the others. Copies are
// numbered by that count, not by file: whatever is forgotten, no id arises that a full memory would not have given.
class Family {
 public:
  // What a file is known by: the hashes of its first records' positions.
  using Head = std::span<const std::uint64_t>;

  // An empty family for anything that Serialize has not written.
  static Family Parse(std::string_view bytes);
  std::string Serialize() const;

  // Notes that a file's head has grown by one to `head`. If that shows it to be a new file, returns for each of its
  // earlier records how many known files have that record too.
  std::vector<std::uint64_t> Grow(Head head);
  // Notes how far the file with `head` has been sent.
  void Advance(Head head, const Position& sent);
  std::vector<Position> Positions() const;

 private:
  struct Known {
    std::vector<std::uint64_t> head;  // Not the start of another's.
    Position sent;

    bool StartsWith(Head start) const;
  };

  std::vector<Known> files_;
};

}  // namespace oncelog::importer
