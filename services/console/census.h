#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "console/rewinder.h"

namespace oncelog::console {

// The event names in some blocks, from their headers alone. Blocks may come in any order. For one thread.
class Census {
 public:
  struct Place {
    WallTime written_at;
    int partition = 0;
    stream::Offset offset{};

    friend auto operator<=>(const Place&, const Place&) = default;
  };
  struct Seen {
    std::uint64_t events = 0;
    std::vector<std::string> sources;
    std::vector<Place> places;  // The newest few blocks that have the name, newest first. Never empty.
  };
  using Names = absl::flat_hash_map<std::string, Seen>;

  void Add(const Placed& placed);

  const Names& names() const { return names_; }
  // Whether names were left out for want of room.
  bool overflowed() const { return overflowed_; }

 private:
  Seen* Enter(const std::string& name);

  Names names_;
  std::size_t name_bytes_ = 0;
  bool overflowed_ = false;
};

}  // namespace oncelog::console
