#include "archiver/staging.h"

#include <charconv>
#include <format>

#include "absl/strings/str_cat.h"

namespace oncelog::archiver {
namespace {

constexpr absl::CivilHour kFirstHourOf1970;

}  // namespace

Staging::Staging(archive::Store& store, int task)
    : store_(store), task_(task), folder_(absl::StrCat(archive::kOwnFolder, "/staged-", task)) {}

std::string Staging::StagedName(const v1::ArchiveBatch& batch, int hour) const {
  return std::format("{}/{}_{:016x}_{}", folder_, batch.commit(), batch.id(), hour);
}

absl::Status Staging::Add(v1::ArchiveBatch& batch, absl::CivilHour hour, std::string_view file) {
  const auto number = static_cast<int>(hour - kFirstHourOf1970);
  batch.add_hours(number);
  return store_.Put(StagedName(batch, number), file);
}

absl::Status Staging::Publish(const v1::ArchiveBatch& batch,
                              const std::function<absl::Status(absl::CivilHour, const absl::Status&)>& on_file) {
  for (const int number : batch.hours()) {
    const absl::CivilHour hour = kFirstHourOf1970 + number;
    const std::string name =
        std::format("{}/part-{}-{:010}-{:016x}.parquet", archive::FolderOf(hour), task_, batch.commit(), batch.id());
    absl::Status moved = store_.Move(StagedName(batch, number), name);
    // Another owner may have moved it just then.
    if (absl::IsNotFound(moved)) moved = store_.Move(StagedName(batch, number), name);
    if (absl::IsAlreadyExists(moved)) moved = absl::OkStatus();
    if (!absl::IsNotFound(moved)) RETURN_IF_ERROR(moved);
    RETURN_IF_ERROR(on_file(hour, moved));
  }
  return store_.Sync();
}

absl::Status Staging::Sweep(std::uint64_t commit) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, store_.List(folder_));
  for (const std::string& name : names) {
    std::uint64_t meant_for = 0;  // A marker's draft has no number.
    std::from_chars(name.data(), name.data() + name.size(), meant_for);
    // A later one may be a successor's, if this owner has been fenced and does not know it yet.
    if (meant_for <= commit) RETURN_IF_ERROR(store_.Remove(absl::StrCat(folder_, "/", name)));
  }
  return absl::OkStatus();
}

}  // namespace oncelog::archiver
