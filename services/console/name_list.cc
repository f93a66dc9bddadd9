#include "console/name_list.h"

#include <algorithm>
#include <map>

namespace oncelog::console {
namespace {

constexpr std::size_t kNamesOfPage = 50;

struct NameRow {
  std::string_view name;
  const catalog::Definition* definition = nullptr;
  const Census::Seen* seen = nullptr;

  std::uint64_t events() const { return seen != nullptr ? seen->events : 0; }
  bool Is(std::string_view kind) const {
    if (kind == "all") return true;
    if (definition == nullptr) return kind == "unregistered";
    return kind == "registered" || kind == catalog::kPriorityNames[std::to_underlying(definition->priority)];
  }
};

constexpr auto kKinds = std::to_array<std::string_view>({"all", "registered", "unregistered", "low", "core"});

std::vector<NameRow> FindNames(const catalog::Snapshot& snapshot, const Census::Names& seen, std::string_view search) {
  std::vector<NameRow> rows;
  for (const auto& [name, revision] : snapshot.events) {
    if (!Finds(search, name) && !Finds(search, revision->definition.owner)) continue;
    const auto found = seen.find(name);
    rows.push_back({name, &revision->definition, found == seen.end() ? nullptr : &found->second});
  }
  for (const auto& [name, sighting] : seen) {
    if (Finds(search, name) && snapshot.Find(name) == nullptr) rows.push_back({name, nullptr, &sighting});
  }
  return rows;
}

Json DescribeName(const NameRow& row) {
  std::vector<Json::Member> members = {{"name", row.name}, {"events", row.events()}};
  if (row.seen != nullptr) {
    members.insert(members.end(), {{"sources", row.seen->sources}, {"lastSeen", row.seen->places.front().written_at}});
  }
  if (row.definition != nullptr) {
    members.insert(members.end(),
                   {{"owner", row.definition->owner},
                    {"description", row.definition->description},
                    {"state", catalog::kStateNames[std::to_underlying(row.definition->state)]},
                    {"priority", catalog::kPriorityNames[std::to_underlying(row.definition->priority)]}});
  }
  return Json::Object(members);
}

}  // namespace

absl::StatusOr<std::vector<Json::Member>> ListNames(const catalog::Snapshot& snapshot, const Census::Names& seen,
                                                    const http::Request& request) {
  ASSIGN_OR_RETURN(const std::size_t offset, NumberOf(request, "offset"));
  const std::string show = request.Parameter("show").value_or("all");
  if (!std::ranges::contains(kKinds, show)) {
    return absl::InvalidArgumentError("`show` must be all, registered, unregistered, low or core");
  }
  std::vector<NameRow> rows = FindNames(snapshot, seen, TextOf(request, "search"));
  std::vector<Json::Member> counts;
  counts.reserve(kKinds.size());
  for (const std::string_view kind : kKinds) {
    counts.emplace_back(kind, std::ranges::count_if(rows, [kind](const NameRow& row) { return row.Is(kind); }));
  }
  std::erase_if(rows, [&show](const NameRow& row) { return !row.Is(show); });
  std::ranges::sort(rows, {}, [](const NameRow& row) { return std::pair(~row.events(), row.name); });

  std::vector<Json> page;
  for (std::size_t i = offset; i < rows.size() && page.size() < kNamesOfPage; ++i)
    page.push_back(DescribeName(rows[i]));
  return std::vector<Json::Member>{{"names", page}, {"counts", Json::Object(counts)}};
}

}  // namespace oncelog::console
