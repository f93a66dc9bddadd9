#include "importer/family.h"

#include <algorithm>

#include "base/bytes.h"

namespace oncelog::importer {
namespace {

constexpr std::uint64_t kFamilyVersion = 1;
constexpr std::size_t kFamilyFilesMax = 256;

}  // namespace

// Each hash covers all records before it.
bool Family::Known::StartsWith(Head start) const {
  return start.empty() || (head.size() >= start.size() && head[start.size() - 1] == start.back());
}

Family Family::Parse(std::string_view bytes) {
  std::uint64_t version = 0;
  std::uint64_t checksum = 0;
  if (!TakeFixed(bytes, version) || version != kFamilyVersion) return {};
  if (!TakeFixed(bytes, checksum) || checksum != StableHash(bytes)) return {};
  Family family;
  Position sent;
  for (std::uint64_t count = 0; TakeFixed(bytes, sent) && TakeFixed(bytes, count);) {
    Known& file = family.files_.emplace_back(Known{.sent = sent});
    for (std::uint64_t hash = 0; count > 0 && TakeFixed(bytes, hash); --count) file.head.push_back(hash);
  }
  return family;
}

std::string Family::Serialize() const {
  std::string body;
  for (const Known& file : files_) {
    AppendFixed(body, file.sent);
    AppendFixed(body, std::uint64_t{file.head.size()});
    for (const std::uint64_t hash : file.head) AppendFixed(body, hash);
  }
  std::string start;
  AppendFixed(start, kFamilyVersion);
  AppendFixed(start, StableHash(body));
  return start + body;
}

std::vector<std::uint64_t> Family::Grow(Head head) {
  if (std::ranges::any_of(files_, [&](const Known& file) { return file.StartsWith(head); })) return {};
  const Head before = head.first(head.size() - 1);
  const auto grown = std::ranges::find_if(
      files_, [&](const Known& file) { return file.head.size() == before.size() && file.StartsWith(before); });
  if (grown != files_.end()) {
    grown->head.push_back(head.back());
    return {};
  }
  if (files_.size() == kFamilyFilesMax) return {};
  std::vector<std::uint64_t> sharers;
  for (std::size_t length = 1; length < head.size(); ++length) {
    sharers.push_back(
        std::ranges::count_if(files_, [&](const Known& file) { return file.StartsWith(head.first(length)); }));
  }
  files_.push_back({.head = {head.begin(), head.end()}});
  return sharers;
}

void Family::Advance(Head head, const Position& sent) {
  const auto file = std::ranges::find_if(files_, [&](const Known& known) { return known.StartsWith(head); });
  if (file != files_.end() && sent.records >= file->sent.records) file->sent = sent;
}

std::vector<Position> Family::Positions() const {
  std::vector<Position> positions;
  positions.reserve(files_.size());
  for (const Known& file : files_) positions.push_back(file.sent);
  return positions;
}

}  // namespace oncelog::importer
