#include "importer/memory.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace oncelog::importer {
namespace {

constexpr auto kKeptUnused = std::chrono::days(400);

}  // namespace

Family& Memory::Of(const Position& first) {
  const auto [family, is_new] = families_.try_emplace(first.chain);
  if (is_new) {
    family->second = Family::Parse(FileSystem::Real().ReadWhole(folder_ / event::ToHex(first.chain)).value_or(""));
  }
  unsaved_.insert(first.chain);
  return family->second;
}

void Memory::Save() {
  if (unsaved_.empty()) return;
  const absl::Status status = Write();
  unsaved_.clear();
  if (!status.ok() && !std::exchange(complained_, true)) {
    notify_(absl::StrCat("going on without remembering these files (see --state-dir): ", status.message()));
  }
}

absl::Status Memory::Write() const {
  RETURN_IF_ERROR(FileSystem::Real().MakeFolder(folder_));
  for (const event::Fingerprint first : unsaved_) {
    RETURN_IF_ERROR(FileSystem::Real().ReplaceDurably(folder_ / event::ToHex(first), families_.at(first).Serialize()));
  }
  return absl::OkStatus();
}

void Memory::Expire() const {
  const auto oldest = std::filesystem::file_time_type::clock::now() - kKeptUnused;
  for (const std::string& name : FileSystem::Real().List(folder_).value_or(std::vector<std::string>())) {
    std::error_code error;
    const auto used = std::filesystem::last_write_time(folder_ / name, error);
    if (!error && used < oldest) std::filesystem::remove(folder_ / name, error);
  }
}

}  // namespace oncelog::importer
