#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "block/frame.h"
#include "console/rewinder.h"

namespace oncelog::console {

// The newest blocks of `ingest`, still compressed, for the live debugger. For one thread.
class Recent {
 public:
  // What is left empty lets every event pass.
  struct Filter {
    std::string source;
    std::string name;  // As a search box takes it.
    std::string user;
  };
  struct Picked {
    WallTime received_at;
    std::string encoded;  // An event::Entry.
  };
  struct Page {
    std::vector<Picked> events;  // Newest first.
    bool more = false;           // Older events may match too.
  };

  // In any order. The oldest make room.
  void Add(Placed placed);
  bool full() const { return !forgotten_.empty(); }

  // The newest events that pass `filter`, at or after the offset in `from` of their partition. It unpacks only frames
  // whose header may match, and only so many.
  Page Pick(const Filter& filter, std::span<const stream::Offset> from);

 private:
  // Returns the bytes that it unpacked.
  std::size_t PickFrom(const v1::Frame& frame, const Filter& filter, std::vector<Picked>& picked);

  std::multimap<std::int64_t, Placed> blocks_;  // By when they were written.
  std::size_t bytes_ = 0;
  std::map<int, stream::Offset> forgotten_;  // By partition: the last block that made room.
  std::int64_t forgotten_written_at_ = 0;    // Of the newest that has been dropped.
  block::Unpacker unpacker_;
};

}  // namespace oncelog::console
