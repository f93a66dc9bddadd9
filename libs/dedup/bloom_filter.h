// A run's split-block Bloom filter. It can prove a key new, never seen.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "dedup/format.h"
#include "dedup/key_order.h"

namespace oncelog::dedup {

// One cache line. A key sets one bit in each word of one block.
struct alignas(64) BloomBlock {
  std::array<std::uint64_t, 8> words{};
};

// The file always has the full size. Memory may hold it folded, with neighbouring blocks joined into one.
class BloomFilter {
 public:
  // How many blocks the file of `count` keys has.
  static std::uint64_t FullBlocks(std::uint64_t count);
  // The next smaller size that the filter can be folded to. `blocks` is one such size, above 1.
  static std::uint64_t FewerBlocks(std::uint64_t count, std::uint64_t blocks);
  // About what share of new keys it lets through.
  static double FalsePositiveRate(std::uint64_t count, std::uint64_t blocks);
  static std::uint64_t FileBytes(std::uint64_t count);
  // Folds as it reads, so it never takes more memory than `blocks` need.
  static absl::StatusOr<BloomFilter> Load(FileSystem& files, const Path& path, std::uint64_t count,
                                          std::uint64_t checksum, std::uint64_t blocks);

  // Sets `suspects` to the indexes of the keys that may be in the run.
  void Probe(std::span<const Key> keys, std::vector<std::size_t>& suspects) const;
  // Zero for one that is not loaded.
  std::uint64_t blocks() const { return blocks_ ? blocks_.get_deleter().count : 0; }

 private:
  struct Unmap {
    std::uint64_t count;
    void operator()(BloomBlock* blocks) const;
  };
  absl::Status Allocate(std::uint64_t blocks);

  std::unique_ptr<BloomBlock, Unmap> blocks_;
};

// Sorted keys fill the blocks from first to last, so only a few are in memory at a time.
class BloomFilterWriter {
 public:
  static absl::StatusOr<BloomFilterWriter> Create(FileSystem& files, const Path& path, std::uint64_t count);

  // Keys must come in order.
  absl::Status Add(std::span<const Key> keys);
  // Syncs the file and returns the checksum of its blocks.
  absl::StatusOr<std::uint64_t> Finish();

 private:
  BloomFilterWriter(OutputFile file, std::uint64_t total_blocks);
  absl::Status WriteChunk();

  OutputFile file_;
  std::uint64_t total_blocks_;
  std::uint64_t written_blocks_ = 0;
  std::uint64_t checksum_ = 0;
  std::vector<BloomBlock> chunk_;
};

}  // namespace oncelog::dedup
