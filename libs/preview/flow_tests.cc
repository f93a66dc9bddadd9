#include "preview/flow_tests.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "condition/condition.h"
#include "config/steps.h"
#include "preview/preview.h"
#include "record/reader.h"

namespace oncelog::preview {
namespace {

absl::Status Unexpected(std::string_view problem, std::span<const std::string> shown) {
  return absl::FailedPreconditionError(
      absl::StrCat(problem, shown.empty() ? "" : "\n  ", absl::StrJoin(shown, "\n  ")));
}

absl::Status CheckDeadLetters(const config::FlowTest& test, const Result& result) {
  record::Reader reader;
  std::vector<std::string> reasons;
  reasons.reserve(result.dead_letters.size());
  for (const std::string& letter : result.dead_letters) {
    reasons.emplace_back(record::Find(reader.Members(letter), "reason").text);
  }
  if (std::ranges::is_permutation(reasons, test.dead)) return absl::OkStatus();
  return Unexpected(absl::StrCat("expected the dead letters [", absl::StrJoin(test.dead, ", "), "], but got [",
                                 absl::StrJoin(reasons, ", "), "]"),
                    result.dead_letters);
}

absl::Status CheckRecords(const config::FlowTest& test, const Result& result) {
  if (result.records.size() != test.expect.size()) {
    return Unexpected(absl::StrCat("expected ", test.expect.size(), " records, but got ", result.records.size()),
                      result.records);
  }
  condition::Subject subject;
  for (std::size_t index = 0; index < test.expect.size(); ++index) {
    ASSIGN_OR_RETURN(const auto expected, condition::Condition::Parse(test.expect[index]));
    subject.Reset(result.records[index]);
    if (!expected.Matches(subject)) {
      return Unexpected(absl::StrCat("record ", index + 1, " does not meet `", test.expect[index], "`"),
                        std::span(result.records).subspan(index, 1));
    }
  }
  return absl::OkStatus();
}

absl::Status RunFlowTest(Preview& preview, const config::Flow& flow, const config::FlowTest& test) {
  std::vector<Sample> samples;
  samples.reserve(test.events.size());
  for (const std::string& json : test.events) samples.push_back({json, absl::StrCat("event ", samples.size() + 1)});
  ASSIGN_OR_RETURN(const Result result, preview.Run(flow, samples, test.source));
  RETURN_IF_ERROR(CheckDeadLetters(test, result));
  return CheckRecords(test, result);
}

}  // namespace

absl::StatusOr<int> RunFlowTests(const config::Config& config, std::span<const config::Flow> flows) {
  Preview preview(config);
  int tests = 0;
  std::vector<std::string> failures;
  for (const config::Flow& flow : flows) {
    if (!flow.steps) continue;
    RETURN_IF_ERROR(preview.PlanOf(flow).status());
    for (const config::FlowTest& test : flow.steps->tests) {
      ++tests;
      if (const absl::Status outcome = RunFlowTest(preview, flow, test); !outcome.ok()) {
        failures.push_back(absl::StrCat("flow ", flow.name, ", test \"", test.name, "\": ", outcome.message(), "\n"));
      }
    }
  }
  if (failures.empty()) return tests;
  return absl::FailedPreconditionError(
      absl::StrCat(absl::StrJoin(failures, ""), failures.size(), " of ", tests, " flow tests failed"));
}

}  // namespace oncelog::preview
