#pragma once

#include <map>
#include <optional>
#include <string>

#include "block/frame.h"

namespace oncelog::monitor {

// What is known of the relays that write one partition of `ingest`, for a reader that may skip.
class Upstreams {
 public:
  // A relay's count from about the time that reading began. Any relay not named here started later, at zero.
  void Expect(const std::string& writer, std::uint64_t count) { writers_[writer].count = count; }
  // Returns how many events of the block's writer were passed over before it.
  std::uint64_t Count(const v1::Block& block);
  void NoteSkip();

  // The least of those that relays have sent since the last skip.
  std::optional<WallTime> watermark() const;

 private:
  struct Writer {
    std::uint64_t count = 0;
    bool heard = false;
    std::optional<WallTime> watermark;
  };

  std::map<std::string, Writer> writers_;
  bool skipped_ = false;
};

}  // namespace oncelog::monitor
