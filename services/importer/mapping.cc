#include "importer/mapping.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "csv/reader.h"
#include "event/entry.h"
#include "importer/json_text.h"

namespace oncelog::importer {
namespace {

constexpr std::string_view kContextPrefix = "context.";
constexpr std::string_view kPropertyPrefix = "properties.";
// In the order of Field.
constexpr Fields kFieldTargets = {"userId", "anonymousId", "event", "messageId", "timestamp"};
constexpr Fields kFieldKeys = {R"("userId":)", R"("anonymousId":)", R"("event":)", R"("messageId":)",
                               R"("timestamp":)"};

bool IsNested(std::string_view target) {
  return (absl::ConsumePrefix(&target, kContextPrefix) || absl::ConsumePrefix(&target, kPropertyPrefix)) &&
         !target.empty();
}

std::optional<std::size_t> FindAny(std::span<const std::string> names, std::span<const std::string> wanted) {
  for (const std::string& name : wanted) {
    if (const std::optional<std::size_t> index = csv::FindName(names, name)) return index;
  }
  return std::nullopt;
}

// Gives each target the first value that is placed there.
class Placer {
 public:
  explicit Placer(Layout& layout) : layout_(layout) {}

  void Place(std::size_t index, std::string_view target) {
    const bool in_context = absl::ConsumePrefix(&target, kContextPrefix);
    if (!in_context) absl::ConsumePrefix(&target, kPropertyPrefix);
    if (in_context && target == "historical") return;
    if (!taken_.emplace(in_context, target).second) return;
    (in_context ? layout_.context : layout_.properties).push_back({.index = index, .key = KeyFor(target)});
  }

 private:
  Layout& layout_;
  absl::flat_hash_set<std::pair<bool, std::string>> taken_;
};

}  // namespace

const FieldNames& UsualNames() {
  static const FieldNames names = {{{"userId", "user", "uid"},
                                    {"anonymousId"},
                                    {"event", "eventName"},
                                    {"messageId"},
                                    {"timestamp", "eventTime", "datetime", "time", "createdAt", "ts", "date"}}};
  return names;
}

absl::StatusOr<Mapping> Mapping::Make(const Options& options) {
  Mapping mapping{.event = options.event};
  ASSIGN_OR_RETURN(mapping.times, TimeReader::Make(options.time_format, options.time_zone));
  for (const std::string& text : options.map) {
    const std::pair<std::string_view, std::string_view> sides = absl::StrSplit(text, absl::MaxSplits('=', 1));
    const std::optional<std::size_t> field =
        csv::FindName(std::vector<std::string>(kFieldTargets.begin(), kFieldTargets.end()), sides.first);
    if (sides.second.empty() || (!field && !IsNested(sides.first))) {
      return absl::InvalidArgumentError(absl::StrCat("--map ", text, ": expected FIELD=NAME, where FIELD is ",
                                                     absl::StrJoin(kFieldTargets, ", "),
                                                     ", context.KEY or properties.KEY"));
    }
    Rule rule{.target = std::string(field ? kFieldTargets[*field] : sides.first), .name = std::string(sides.second)};
    if (std::ranges::contains(mapping.rules, rule.target, &Rule::target)) {
      return absl::InvalidArgumentError(absl::StrCat(rule.target, " is mapped twice"));
    }
    mapping.rules.push_back(std::move(rule));
  }
  return mapping;
}

std::vector<std::string> Mapping::NamesOf(Field field, const FieldNames& usual) const {
  const auto rule = std::ranges::find(rules, kFieldTargets[field], &Rule::target);
  if (rule != rules.end()) return {rule->name};
  return field == kEventName && !event.empty() ? std::vector<std::string>() : usual[field];
}

absl::Status Mapping::CheckAgainst(std::span<const std::string> names) const {
  for (const Rule& rule : rules) {
    if (csv::FindName(names, rule.name)) continue;
    return absl::InvalidArgumentError(absl::StrCat("there is no ", Quoted(rule.name), " for ", rule.target,
                                                   "; the names are ", Printable(absl::StrJoin(names, ", "))));
  }
  return absl::OkStatus();
}

std::optional<Fault> Mapping::WriteTime(std::string_view text, std::string& out) const {
  const std::optional<WallTime> time = times.Read(text);
  if (!time) {
    return Fault{.detail = absl::StrCat("The time ", Quoted(text),
                                        " cannot be read. --time-format names a spelling, such as '%d/%m/%Y %H:%M'.")};
  }
  out.append(kFieldKeys[kTimestamp]).push_back('"');
  AppendTime(out, *time);
  out += "\",";
  return std::nullopt;
}

std::optional<Fault> Mapping::WriteFields(Fields fields, std::string& out) const {
  if (fields[kEventName].empty()) fields[kEventName] = event;
  if (fields[kEventName].empty()) return Fault{.detail = "It has no event name.", .reason = "missing_name"};
  if (fields[kUserId].empty() && fields[kAnonymousId].empty()) {
    return Fault{.detail = "It has no user.", .reason = "missing_user"};
  }
  out += R"("type":"track",)";
  for (const Field field : {kEventName, kUserId, kAnonymousId, kMessageId}) {
    if (fields[field].size() > event::kFieldBytesMax) {
      return Fault{.detail = absl::StrCat("Its ", kFieldTargets[field], " is over ", event::kFieldBytesMax, " bytes."),
                   .reason = "field_too_long"};
    }
    AppendTextMember(out, kFieldKeys[field], fields[field]);
  }
  return fields[kTimestamp].empty() ? std::nullopt : WriteTime(fields[kTimestamp], out);
}

Layout::Layout(const Mapping& mapping, const FieldNames& usual, std::span<const std::string> names, bool keep_mapped) {
  std::vector<bool> is_property(names.size(), true);
  for (const Field field : {kUserId, kAnonymousId, kEventName, kMessageId, kTimestamp}) {
    fields[field] = FindAny(names, mapping.NamesOf(field, usual));
    if (fields[field] && (!keep_mapped || field == kTimestamp)) is_property[*fields[field]] = false;
  }
  Placer placer(*this);
  for (const Mapping::Rule& rule : mapping.rules) {
    const std::optional<std::size_t> index = csv::FindName(names, rule.name);
    if (!index || !IsNested(rule.target)) continue;
    placer.Place(*index, rule.target);
    if (!keep_mapped || rule.target.starts_with(kPropertyPrefix)) is_property[*index] = false;
  }
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (is_property[index]) placer.Place(index, names[index]);
  }
}

Fields Layout::FieldsOf(std::span<const std::string_view> values) const {
  Fields found;
  std::ranges::transform(fields, found.begin(),
                         [&](auto index) { return index ? values[*index] : std::string_view(); });
  return found;
}

void Layout::WriteContext(std::span<const std::string_view> values, std::string& out) const {
  if (context.empty()) return;
  out += R"("context":{)";
  for (const Slot& slot : context) AppendTextMember(out, slot.key, values[slot.index]);
  CloseMember(out);
}

}  // namespace oncelog::importer
