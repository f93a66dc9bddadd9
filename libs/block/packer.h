#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "block/frame.h"

struct ZSTD_CCtx_s;

namespace oncelog::block {

// Sorts entries into frames by lane and fingerprint range, and compresses each frame once. A lane is any small
// number by which the caller wants entries kept apart. For one thread.
class Packer {
 public:
  using Sink = std::function<void(int lane, v1::Frame frame)>;

  Packer(int range_bits, Sink sink);

  // `encoded` is `entry` as AppendEntry wrote it. Hands frames to the sink as they fill.
  void Add(int lane, const event::Entry& entry, std::string_view encoded);
  // Hands over the rest.
  void Flush();

 private:
  struct Draft {
    v1::Frame frame;
    std::string plain;
    std::size_t header_bytes = 0;
    absl::flat_hash_map<std::string, int> group_numbers;
  };

  int GroupOf(Draft& draft, const event::Entry& entry);
  void Finish(std::size_t slot);

  int range_bits_;
  Sink sink_;
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> context_;
  std::vector<Draft> drafts_;  // By lane, then range.
  std::size_t drafted_bytes_ = 0;
  std::string key_;
  std::string compressed_;
};

}  // namespace oncelog::block
