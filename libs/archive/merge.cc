#include "archive/merge.h"

#include <algorithm>
#include <format>
#include <set>

#include "absl/strings/str_cat.h"
#include "archive/layout.h"
#include "archive/marker.h"
#include "archive/parquet_file.h"

namespace oncelog::archive {
namespace {

class Merger {
 public:
  Merger(Store& source, Store& target, const MergeOptions& options)
      : source_(source), target_(target), options_(options) {}

  absl::StatusOr<MergeSummary> Run() {
    // Read first, so that the listings hold all that it promises.
    ASSIGN_OR_RETURN(v1::ArchiveMarker marker, ReadTableMarker(source_));
    marker.set_merged(true);
    ASSIGN_OR_RETURN(const absl::TimeZone zone, LoadZone(marker.time_zone()));
    RETURN_IF_ERROR(PrepareTarget(marker));
    RETURN_IF_ERROR(ForEachPartition(source_, zone, options_.from, options_.to,
                                     [this](const std::string& folder) { return MergePartition(folder); }));
    if (options_.from == WallTime::min() && options_.to == WallTime::max()) {
      RETURN_IF_ERROR(WriteMarker(target_, kMarkerFile, marker, drafts_));
    }
    return summary_;
  }

 private:
  absl::Status PrepareTarget(v1::ArchiveMarker marker) {
    const std::string& into = target_.location();
    if (into.starts_with(source_.location()) || source_.location().starts_with(into)) {
      return absl::InvalidArgumentError(absl::StrCat(into, " overlaps the archive at ", source_.location(),
                                                     ", so a glob would see events twice; choose a separate place"));
    }
    RETURN_IF_ERROR(target_.Lock());
    ASSIGN_OR_RETURN(const auto found, ReadMarker(target_, kMarkerFile));
    if (found && (!found->merged() || found->flow() != marker.flow() || found->time_zone() != marker.time_zone())) {
      return absl::FailedPreconditionError(absl::StrCat(into, " holds another table than a merge of flow ",
                                                        marker.flow(), " in the zone ", marker.time_zone()));
    }
    RETURN_IF_ERROR(target_.RemoveTree(drafts_));
    marker.clear_watermark();
    return found ? absl::OkStatus() : WriteMarker(target_, kMarkerFile, marker, drafts_);
  }

  absl::Status MergePartition(const std::string& folder) {
    ASSIGN_OR_RETURN(const std::vector<std::string> merged, ListDataFiles(target_, folder));
    ASSIGN_OR_RETURN(const std::set<std::string> done, SourcesOf(folder, merged));
    ASSIGN_OR_RETURN(std::vector<std::string> names, ListDataFiles(source_, folder));
    std::erase_if(names, [&](const std::string& name) { return done.contains(name); });
    std::span<const std::string> left = names;
    // Should two merges ever run at once, they pick the same name, and the second stops there.
    for (int number = 0; !left.empty(); ++number) {
      const std::string name = std::format("merged-{:05}.parquet", number);
      if (std::ranges::contains(merged, name)) continue;
      RETURN_IF_ERROR(WriteFile(folder, name, left));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::set<std::string>> SourcesOf(const std::string& folder, const std::vector<std::string>& merged) {
    std::set<std::string> sources;
    for (const std::string& name : merged) {
      ASSIGN_OR_RETURN(const std::vector<std::string> names, ReadSources(target_, absl::StrCat(folder, "/", name)));
      sources.insert(names.begin(), names.end());
    }
    return sources;
  }

  // Takes its sources from the front of `left`.
  absl::Status WriteFile(const std::string& folder, const std::string& name, std::span<const std::string>& left) {
    ParquetBuilder builder;
    std::size_t taken = 0;
    do {
      RETURN_IF_ERROR(ReadParquet(source_, absl::StrCat(folder, "/", left[taken]),
                                  [&builder](const Row& row) { return builder.Add(row); }));
    } while (++taken < left.size() && builder.bytes() < options_.file_bytes);
    ASSIGN_OR_RETURN(const std::string_view file, builder.Finish(left.first(taken)));
    left = left.subspan(taken);
    summary_.files_read += taken;
    summary_.events += builder.rows();
    return Publish(absl::StrCat(folder, "/", name), file);
  }

  absl::Status Publish(const std::string& name, std::string_view file) {
    const std::string draft = absl::StrCat(drafts_, "/", absl::Hex(RandomId()));
    RETURN_IF_ERROR(target_.Put(draft, file));
    RETURN_IF_ERROR(target_.Lock());
    RETURN_IF_ERROR(target_.Move(draft, name));
    ++summary_.files_written;
    return target_.Sync();
  }

  Store& source_;
  Store& target_;
  const MergeOptions& options_;
  const std::string drafts_ = kOwnFolder + "/merging";
  MergeSummary summary_;
};

}  // namespace

absl::StatusOr<MergeSummary> Merge(const config::Archive& settings, const MergeOptions& options) {
  if (const absl::Status rule = config::CheckArchiveUri(options.into); !rule.ok()) {
    return absl::InvalidArgumentError(absl::StrCat("--into: expected ", rule.message()));
  }
  if (options.from >= options.to) return absl::InvalidArgumentError("--from must be before --to");
  ASSIGN_OR_RETURN(const auto source, OpenStore(settings.uri, settings.s3));
  ASSIGN_OR_RETURN(const auto target, OpenStore(options.into, settings.s3));
  return Merger(*source, *target, options).Run();
}

}  // namespace oncelog::archive
