#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "block/frame.h"

namespace oncelog::block {

// Sorts entries into frames by lane and fingerprint range, and compresses each frame once. A lane is any small
// number by which the caller wants entries kept apart. For one thread.
class Packer {
 public:
  using Sink = std::function<void(int lane, v1::Frame frame)>;

  Packer(int range_bits, Codec codec, Sink sink);

  // Hands frames to the sink as they fill.
  void Add(int lane, const event::Entry& entry);
  // The same, sooner, for an entry as AppendEntry wrote it.
  void Add(int lane, const event::Entry& entry, std::string_view encoded);
  // Hands over the rest.
  void Flush();

 private:
  struct Draft {
    std::string groups;  // As in a frame, but for their tallies.
    std::vector<std::size_t> starts;
    std::vector<event::Tally> tallies;
    absl::flat_hash_map<std::size_t, int> group_numbers;  // By hash.
    int latest = -1;
    std::string plain;

    bool Is(int number, const Group& group) const;
    void Clear();
  };

  void Add(int lane, const event::Entry& entry, std::invocable<std::string&> auto append);
  static int GroupOf(Draft& draft, const event::Entry& entry);
  void Finish(std::size_t slot);

  int range_bits_;
  Sink sink_;
  Compressor compressor_;
  std::vector<Draft> drafts_;  // By lane, then range.
  std::size_t drafted_bytes_ = 0;
};

}  // namespace oncelog::block
