#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "config/settings.h"
#include "config/source_policy.h"

namespace oncelog::config {

void DeclareSourcePolicy(Section& section, Source& source) {
  constexpr int kRateMax = 100'000'000;
  constexpr int kBurstSeconds = 2;
  SourcePolicy& policy = source.policy.Emplace();
  section.Number("rate_limit", policy.rate_limit, 1, kRateMax);
  policy.burst = kBurstSeconds * policy.rate_limit;
  section.Number("burst", policy.burst, 1, 10 * kRateMax);
  if (section.Has("burst") && !section.Has("rate_limit")) section.Refuse("burst", "needs rate_limit");
  section.Value("violations", [&policy](std::string_view text) {
    const std::string word = absl::StrReplaceAll(absl::AsciiStrToLower(text), {{"-", "_"}, {" ", "_"}});
    if (word != "annotate" && word != "dead_letter") return absl::InvalidArgumentError("annotate or dead_letter");
    policy.violations = word == "annotate" ? Violations::kAnnotate : Violations::kDeadLetter;
    return absl::OkStatus();
  });
}

}  // namespace oncelog::config
