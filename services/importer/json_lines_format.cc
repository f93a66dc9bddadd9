#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "importer/formats.h"
#include "importer/json_text.h"
#include "tracking/facts.h"
#include "tracking/parser.h"

namespace oncelog::importer {
namespace {

using tracking::Key;
using tracking::Member;

// Lines are parsed and judged by access's own code, so that what it would reject is listed with its file and line.
class JsonLinesDecoder final : public Decoder {
 public:
  JsonLinesDecoder(Mapping mapping, const config::Limits& limits) : mapping_(std::move(mapping)), limits_(limits) {}

  std::optional<Fault> Write(std::string& out) override {
    const bool is_mapped = !mapping_.rules.empty() || !mapping_.event.empty();
    const std::string_view text = absl::StripAsciiWhitespace(record_.line.text);
    if (!text.starts_with('{')) return Fault{.detail = "It is not a JSON object.", .at = 0, .reason = "not_an_object"};
    // A mapped member ends up one level deeper.
    const auto upload = tracking::Parser::OfThisThread().ParseEvent(text, limits_.nesting - (is_mapped ? 1 : 0));
    if (!upload.ok()) {
      return Fault{.detail = absl::StrCat("It", absl::StripPrefix(upload.status().message(), "The body")),
                   .reason = "invalid_json"};
    }
    const tracking::Facts facts(**upload, (*upload)->events.front(), "track");
    if (is_mapped && facts.message.flaw == tracking::Flaw::kNone) return WriteMapped(**upload, facts, out);
    if (std::optional<tracking::Rejection> rejection = tracking::Judge(facts, limits_)) {
      return Fault{.detail = std::move(rejection->detail), .reason = rejection->reason};
    }
    return WriteAsItIs(**upload, facts, out);
  }

 private:
  std::optional<Fault> WriteAsItIs(const tracking::Upload& upload, const tracking::Facts& facts,
                                   std::string& out) const {
    for (const Member& member : facts.members) {
      if (member.key == Key::kContext && &member == facts.index.Find(Key::kContext) &&
          member.value().starts_with('{')) {
        WriteOwnContext(facts.message.context.In(upload.nested), out);
      } else if (member.key != Key::kMessageId || !facts.message_id.empty()) {
        out.append(member.json).push_back(',');
      }
    }
    // Of two members with one name, access keeps the last.
    if (facts.index.Value(Key::kType).empty()) out += R"("type":"track",)";
    std::string_view time = facts.index.Value(Key::kTimestamp);
    if (time.empty()) time = facts.index.Value(Key::kOriginalTimestamp);
    if (time.empty() || (facts.time && mapping_.times.is_default())) return std::nullopt;
    if (facts.index.Value(Key::kOriginalTimestamp).empty()) absl::StrAppend(&out, R"("originalTimestamp":)", time, ",");
    const std::string_view text = upload.Text(time);
    return mapping_.WriteTime(text.empty() ? time : text, out);
  }

  // Without `historical`, which the batch then supplies.
  static void WriteOwnContext(std::span<const Member> members, std::string& out) {
    out += R"("context":{)";
    for (const Member& member : members) {
      if (member.key != Key::kHistorical) out.append(member.json).push_back(',');
    }
    CloseMember(out);
  }

  std::optional<Fault> WriteMapped(const tracking::Upload& upload, const tracking::Facts& facts, std::string& out) {
    if (!std::ranges::equal(facts.members, names_, {}, &Member::name)) {
      names_.clear();
      for (const Member& member : facts.members) names_.emplace_back(member.name);
      layout_ = Layout(mapping_, UsualNames(), names_, /*keep_mapped=*/false);
    }
    values_.clear();
    for (const Member& member : facts.members) values_.push_back(upload.Text(member.value()));
    const Fields fields = layout_.FieldsOf(values_);
    if (std::optional<Fault> fault = mapping_.WriteFields(fields, out)) return fault;
    const bool time_is_named = std::ranges::contains(mapping_.rules, "timestamp", &Mapping::Rule::target);
    if (time_is_named && fields[kTimestamp].empty()) return Fault{.detail = "It has no time."};
    WriteObject("context", layout_.context, facts, out);
    WriteObject("properties", layout_.properties, facts, out);
    return std::nullopt;
  }

  static void WriteObject(std::string_view name, std::span<const Layout::Slot> slots, const tracking::Facts& facts,
                          std::string& out) {
    absl::StrAppend(&out, "\"", name, "\":{");
    for (const Layout::Slot& slot : slots) absl::StrAppend(&out, slot.key, facts.members[slot.index].value(), ",");
    CloseMember(out);
  }

  const Mapping mapping_;
  const config::Limits limits_;
  std::vector<std::string> names_;  // Of the last line, which the next one nearly always shares.
  Layout layout_;
  std::vector<std::string_view> values_;
};

}  // namespace

Format JsonLinesFormat(Mapping mapping, const config::Limits& limits) {
  return {.make_decoder = [mapping = std::move(mapping),
                           limits] { return std::make_unique<JsonLinesDecoder>(mapping, limits); },
          .advice =
              "It was read as JSON Lines: one event on each line. For other objects, give --user and --event or --map; "
              "for nginx's JSON, give --format its log_format."};
}

}  // namespace oncelog::importer
