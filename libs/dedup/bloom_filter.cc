#include "dedup/bloom_filter.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "base/bytes.h"

namespace oncelog::dedup {
namespace {

constexpr std::uint64_t kBitsPerKey = 20;
constexpr std::size_t kWords = 8;
constexpr std::uint64_t kWordBits = 64;
// The full size is a multiple of this, so each of its divisors is a possible fold. Past it a filter is nearly all ones.
constexpr std::uint64_t kLargestFold = 12;
constexpr std::uint64_t kChunkBlocks = 1024;
// Enough keys to cover the wait for main memory.
constexpr std::size_t kPrefetchAhead = 32;

std::string FilterHeader() { return Header("ONCEBLOM", sizeof(BloomBlock)); }

// From the low 48 bits of `high`, which no partition fixes.
constexpr std::uint64_t BitOf(Key key, std::size_t word) { return (key.high >> (6 * word)) % kWordBits; }

void SetBits(BloomBlock& block, Key key) {
#pragma GCC unroll 8
  for (std::size_t word = 0; word < kWords; ++word) block.words[word] |= std::uint64_t{1} << BitOf(key, word);
}

// Half a block turns away nearly every new key, with one well-predicted branch.
template <std::size_t kFirstWord>
bool HalfHasBits(const BloomBlock& block, Key key) {
  std::uint64_t all = 1;
#pragma GCC unroll 4
  for (std::size_t word = kFirstWord; word < kFirstWord + kWords / 2; ++word)
    all &= block.words[word] >> BitOf(key, word);
  return all != 0;
}

void Join(BloomBlock& into, const BloomBlock& from) {
  for (std::size_t word = 0; word < kWords; ++word) into.words[word] |= from.words[word];
}

}  // namespace

std::uint64_t BloomFilter::FullBlocks(std::uint64_t count) {
  return (count * kBitsPerKey / (kLargestFold * kWords * kWordBits) + 1) * kLargestFold;
}

std::uint64_t BloomFilter::FewerBlocks(std::uint64_t count, std::uint64_t blocks) {
  const std::uint64_t full = FullBlocks(count);
  for (std::uint64_t fold = full / blocks + 1; fold <= kLargestFold; ++fold) {
    if (kLargestFold % fold == 0) return full / fold;
  }
  return 1;
}

double BloomFilter::FalsePositiveRate(std::uint64_t count, std::uint64_t blocks) {
  const double keys_per_bit = static_cast<double>(count) / static_cast<double>(blocks * kWordBits);
  return std::pow(1 - std::exp(-keys_per_bit), kWords);
}

std::uint64_t BloomFilter::FileBytes(std::uint64_t count) { return (1 + FullBlocks(count)) * sizeof(BloomBlock); }

absl::StatusOr<BloomFilter> BloomFilter::Load(FileSystem& files, const Path& path, std::uint64_t count,
                                              std::uint64_t checksum, std::uint64_t blocks) {
  ASSIGN_OR_RETURN(const auto file, OpenListed(files, path, FilterHeader(), FileBytes(count)));
  BloomFilter filter;
  RETURN_IF_ERROR(filter.Allocate(blocks));
  const std::uint64_t full = FullBlocks(count);
  const std::uint64_t fold = full / blocks;
  std::vector<BloomBlock> buffer(std::min(full, kChunkBlocks));
  std::uint64_t found_checksum = 0;
  for (std::uint64_t first = 0; first < full; first += kChunkBlocks) {
    const std::span chunk = std::span(buffer).first(std::min(full - first, kChunkBlocks));
    RETURN_IF_ERROR(ReadExactly(*file, path, (1 + first) * sizeof(BloomBlock), BufferOf(chunk)));
    found_checksum = StableHash(BytesOfAll(chunk), found_checksum);
    for (std::size_t i = 0; i < chunk.size(); ++i) Join(filter.blocks_.get()[(first + i) / fold], chunk[i]);
  }
  if (found_checksum != checksum) return Damaged(path, "its blocks fail their checksum");
  return filter;
}

void BloomFilter::Probe(std::span<const Key> keys, std::vector<std::size_t>& suspects) const {
  suspects.clear();
  const auto block_of = [first = blocks_.get(), count = blocks()](Key key) { return first + PartOf(key.low, count); };
  for (const Key key : keys.first(std::min(keys.size(), kPrefetchAhead))) __builtin_prefetch(block_of(key));
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (i + kPrefetchAhead < keys.size()) __builtin_prefetch(block_of(keys[i + kPrefetchAhead]));
    const BloomBlock& block = *block_of(keys[i]);
    if (HalfHasBits<0>(block, keys[i]) && HalfHasBits<kWords / 2>(block, keys[i])) suspects.push_back(i);
  }
}

// A mapping of its own goes back to the system when freed, and can have huge pages, which random probes need.
absl::Status BloomFilter::Allocate(std::uint64_t blocks) {
  const std::size_t bytes = blocks * sizeof(BloomBlock);
  void* const memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return absl::ErrnoToStatus(errno, "cannot allocate a Bloom filter");
  ::madvise(memory, bytes, MADV_HUGEPAGE);  // Only advice: a refusal costs speed.
  blocks_ = {static_cast<BloomBlock*>(memory), Unmap{blocks}};
  return absl::OkStatus();
}

void BloomFilter::Unmap::operator()(BloomBlock* blocks) const { ::munmap(blocks, count * sizeof(BloomBlock)); }

absl::StatusOr<BloomFilterWriter> BloomFilterWriter::Create(FileSystem& files, const Path& path, std::uint64_t count) {
  ASSIGN_OR_RETURN(auto file, OutputFile::Create(files, path, FilterHeader()));
  return BloomFilterWriter(std::move(file), BloomFilter::FullBlocks(count));
}

BloomFilterWriter::BloomFilterWriter(OutputFile file, std::uint64_t total_blocks)
    : file_(std::move(file)), total_blocks_(total_blocks), chunk_(std::min(total_blocks, kChunkBlocks)) {}

absl::Status BloomFilterWriter::Add(std::span<const Key> keys) {
  for (const Key key : keys) {
    const std::uint64_t block = PartOf(key.low, total_blocks_);
    while (block >= written_blocks_ + kChunkBlocks) RETURN_IF_ERROR(WriteChunk());
    SetBits(chunk_[block - written_blocks_], key);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::uint64_t> BloomFilterWriter::Finish() {
  while (written_blocks_ < total_blocks_) RETURN_IF_ERROR(WriteChunk());
  RETURN_IF_ERROR(file_.Sync());
  return checksum_;
}

absl::Status BloomFilterWriter::WriteChunk() {
  const std::span chunk = std::span(chunk_).first(std::min(total_blocks_ - written_blocks_, kChunkBlocks));
  checksum_ = StableHash(BytesOfAll(chunk), checksum_);
  RETURN_IF_ERROR(file_.Append(BytesOfAll(chunk)));
  written_blocks_ += chunk.size();
  std::ranges::fill(chunk, BloomBlock());
  return absl::OkStatus();
}

}  // namespace oncelog::dedup
