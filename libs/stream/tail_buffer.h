// What the readers of a SharedTail have in common. Private to this library.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "stream/log.h"

namespace oncelog::stream {

struct TailBuffer {
  // The buffer has every record of the partition from `begin` up to `end`.
  struct Feed {
    Offset begin{};
    Offset end{};
    SteadyTime wanted_at;
    bool dropped = false;

    bool Covers(Offset next) const { return !dropped && begin <= next && next <= end; }
  };

  struct Kept {
    std::shared_ptr<Feed> feed;
    Offset offset{};
    std::string key;
    std::string value;
    SteadyTime fetched_at;

    std::size_t bytes() const { return sizeof(Kept) + key.size() + value.size(); }
  };

  std::mutex mutex;
  std::condition_variable_any changed;
  std::size_t bytes_max = 0;
  std::map<Partition, std::shared_ptr<Feed>> feeds;
  std::deque<std::shared_ptr<const Kept>> records;  // As they came.
  std::uint64_t records_dropped = 0;
};

std::unique_ptr<Reader> MakeTailReader(Log& log, TailBuffer& buffer);

}  // namespace oncelog::stream
