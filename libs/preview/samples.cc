#include "preview/samples.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "csv/lines.h"
#include "record/reader.h"
#include "steps/node.h"
#include "tracking/encode.h"
#include "tracking/parser.h"

namespace oncelog::preview {
namespace {

// How many more brackets a line of JSON opens than it closes.
int DepthOf(std::string_view line) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (letter == '\\') ++at;
    if (letter == '"') in_string = !in_string;
    if (!in_string && (letter == '{' || letter == '[')) ++depth;
    if (!in_string && (letter == '}' || letter == ']')) --depth;
  }
  return depth;
}

absl::Status AddSamples(std::vector<Sample>& samples, Sample value) {
  if (!value.json.starts_with('[')) {
    samples.push_back(std::move(value));
    return absl::OkStatus();
  }
  steps::Arena arena;
  steps::Node& array = steps::Node::Root(arena, value.json);
  int number = 0;
  array.Visit(condition::Path{condition::EveryElement{}}, [&](steps::Node& element) {
    samples.push_back({std::string(element.Json()), absl::StrCat(value.place, ", event ", ++number)});
  });
  return array.broken() ? absl::InvalidArgumentError(absl::StrCat(value.place, ": the array is not valid JSON"))
                        : absl::OkStatus();
}

absl::StatusOr<std::string> Encode(std::string_view json, bool is_batch, const tracking::Arrival& arrival,
                                   const config::Limits& limits) {
  tracking::Parser& parser = tracking::Parser::OfThisThread();
  ASSIGN_OR_RETURN(const tracking::Upload* upload,
                   is_batch ? parser.ParseBatch(json, limits.nesting) : parser.ParseEvent(json, limits.nesting));
  std::vector<tracking::Outcome> outcomes;
  return tracking::Encode(*upload, arrival, limits, outcomes);
}

}  // namespace

absl::StatusOr<std::vector<Sample>> SplitSamples(std::string_view file_bytes) {
  csv::Lines lines;
  lines.Append(file_bytes);
  lines.End();
  std::vector<Sample> samples;
  Sample value;
  int depth = 0;
  while (const std::optional<csv::Line> line = lines.Next()) {
    if (line->cut) return absl::OutOfRangeError(absl::StrCat("line ", line->number, " has over 4 MiB"));
    const std::string_view text = absl::StripAsciiWhitespace(line->text);
    if (text.empty()) continue;
    if (value.json.empty()) value.place = absl::StrCat("line ", line->number);
    value.json += text;
    depth = std::max(depth + DepthOf(text), 0);
    if (depth == 0) RETURN_IF_ERROR(AddSamples(samples, std::exchange(value, {})));
  }
  if (!value.json.empty()) RETURN_IF_ERROR(AddSamples(samples, std::move(value)));
  return samples;
}

absl::StatusOr<std::string> Receive(const std::vector<Sample>& samples, std::string_view source,
                                    const config::Limits& limits) {
  // From a whole minute, so that a rate rule gives the same result at any time.
  tracking::Arrival arrival{.source = source,
                            .route_type = "track",
                            .received_at = std::chrono::floor<std::chrono::minutes>(Clock::System().Now())};
  record::Reader reader;
  std::string entries;
  for (const Sample& sample : samples) {
    if (const std::optional<event::Entry> entry = reader.EntryOf(sample.json)) {
      event::AppendEntry(entries, *entry);
      continue;
    }
    const bool is_batch = record::Find(reader.Members(sample.json), "batch").json.starts_with('[');
    const absl::StatusOr<std::string> encoded = Encode(sample.json, is_batch, arrival, limits);
    RETURN_IF_ERROR(While(sample.place, encoded.status()));
    entries += *encoded;
    arrival.received_at += 1ms;
  }
  return entries;
}

}  // namespace oncelog::preview
