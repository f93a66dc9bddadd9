#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "config/join.h"
#include "config/join_key.h"
#include "config/rules.h"
#include "config/settings.h"
#include "config/step_fields.h"
#include "config/steps.h"

namespace oncelog::config {
namespace {

constexpr std::size_t kHashSecretBytesMin = 16;

absl::Status CheckSomeText(std::string_view text) {
  return !text.empty() && !text.contains('\0') ? absl::OkStatus() : absl::InvalidArgumentError("some text");
}

absl::Status CheckTableFile(std::string_view path) {
  RETURN_IF_ERROR(CheckPath(path));
  for (const std::string_view ending : {".csv", ".tsv", ".txt", ".parquet"}) {
    if (absl::EndsWithIgnoreCase(path, ending)) return absl::OkStatus();
  }
  return absl::InvalidArgumentError("a file that ends in .csv, .tsv, .txt or .parquet");
}

// The place of `word` in `names`, as an `Enum`.
template <class Enum>
absl::StatusOr<Enum> ParseStepWord(std::string_view word, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, absl::AsciiStrToLower(absl::StripAsciiWhitespace(word)));
  if (found != names.end()) return static_cast<Enum>(found - names.begin());
  return absl::InvalidArgumentError(absl::StrCat("`", word, "` is not one of ", absl::StrJoin(names, ", ")));
}

// Reads one item of `steps`.
class StepReader {
 public:
  StepReader(Section& item, SharedRules& shared, Flow& flow, Step& step)
      : item_(item), shared_(shared), flow_(flow), step_(step) {}

  void Read() {
    if (Is("keep")) item_.Text("keep", Make<step::Choose>().condition, CheckCondition);
    if (Is("drop")) item_.Text("drop", Make<step::Choose>({.keep = false}).condition, CheckCondition);
    if (Is("pick")) item_.List("pick", Make<step::Pick>().fields, CheckFields);
    if (Is("remove")) item_.List("remove", Make<step::Conceal>().fields, CheckChangeableFields);
    if (Is("rename")) item_.Pairs("rename", Make<step::Rename>().targets, CheckRenaming);
    if (Is("default")) ReadDefault(Make<step::Default>());
    if (Is("cast")) ReadCast(Make<step::Cast>());
    if (Is("normalise")) ReadNormalise(Make<step::Normalise>());
    Map<step::Sample>("sample");
    Map<step::Conceal>("hash");
    Map<step::TruncateIp>("truncate_ip");
    Map<step::IpToInteger>("ip_to_integer");
    Map<step::Url>("url");
    Map<step::UserAgent>("user_agent");
    Map<step::Geo>("geo");
    Map<step::Bots>("bots");
    Map<step::Lookup>("lookup");
    Map<step::JoinPlace>("join");
    item_.Text("if", step_.only_if, CheckCondition);
    if (kind_.empty()) item_.Refuse("if", "this item names no step, such as keep, hash or lookup");
    if (kind_ == "join" && item_.Has("if")) item_.Refuse("if", "a join takes every event");
  }

 private:
  bool Is(std::string_view kind) {
    if (!item_.Has(kind)) return false;
    if (!kind_.empty())
      item_.Refuse(kind, absl::StrCat("this item is already a `", kind_, "`; start each step with -"));
    kind_ = kind;
    return true;
  }

  template <class Settings>
  Settings& Make(Settings settings = {}) {
    return step_.action.emplace<Settings>(std::move(settings));
  }

  template <class Settings>
  void Map(std::string_view kind) {
    if (Is(kind)) item_.Child(kind, [this](Section& section) { Declare(section, Make<Settings>()); });
  }

  // A map from fields to a value each.
  void FieldPairs(const std::function<absl::Status(const std::string& field, const std::string& value)>& take) {
    std::map<std::string, std::string> pairs;
    item_.Pairs(kind_, pairs, [&take](const std::string& field, const std::string& value) {
      const absl::Status refusal = CheckChangeableFields(field);
      return refusal.ok() ? take(field, value)
                          : absl::InvalidArgumentError(absl::StrCat("expected ", refusal.message()));
    });
  }

  void ReadDefault(step::Default& defaults) {
    const Node given = item_.Structure("default");
    if (given.kind != Node::Kind::kMap) {
      item_.Refuse("default", "expected `field: value` pairs");
      return;
    }
    for (const Node& member : given.children) {
      if (const absl::Status refusal = CheckChangeableFields(member.key); !refusal.ok()) {
        item_.Refuse("default", absl::StrCat("in place of `", member.key, "`, expected ", refusal.message()));
      }
      defaults.values[member.key] = ToJson(member);
    }
  }

  void ReadCast(step::Cast& cast) {
    FieldPairs([&cast](const std::string& field, const std::string& type) -> absl::Status {
      ASSIGN_OR_RETURN(cast.types[field], ParseStepWord<step::Cast::Type>(type, step::Cast::kNames));
      return absl::OkStatus();
    });
  }

  void ReadNormalise(step::Normalise& normalise) {
    FieldPairs([&normalise](const std::string& field, const std::string& forms) -> absl::Status {
      for (const std::string_view word : absl::StrSplit(forms, ',')) {
        ASSIGN_OR_RETURN(const auto form, ParseStepWord<step::Normalise::Form>(word, step::Normalise::kNames));
        normalise.forms[field].push_back(form);
      }
      return absl::OkStatus();
    });
  }

  static void Declare(Section& section, step::Sample& sample) {
    section.Require("percent");
    section.Value("percent", [&sample](std::string_view text) {
      const bool fits = absl::SimpleAtod(absl::StripSuffix(text, "%"), &sample.percent) && sample.percent >= 0 &&
                        sample.percent <= 100;
      return fits ? absl::OkStatus() : absl::InvalidArgumentError("a number from 0 to 100");
    });
    section.Text("by", sample.by, CheckOneField);
    section.Text("salt", sample.salt, CheckSomeText);
  }

  static void Declare(Section& section, step::Conceal& hash) {
    section.Require("fields");
    section.List("fields", hash.fields, CheckChangeableFields);
    section.Require("secret");
    const auto long_enough = [](std::string_view text) {
      if (text.size() >= kHashSecretBytesMin) return absl::OkStatus();
      return absl::InvalidArgumentError(
          absl::StrCat("at least ", kHashSecretBytesMin, " bytes, such as from `openssl rand -hex 32`"));
    };
    section.Text("secret", hash.secret, long_enough, Section::Show::kNothing);
  }

  static void Declare(Section& section, step::TruncateIp& truncate) {
    section.Text("field", truncate.field, CheckChangeableFields);
    section.Number("v4_bits", truncate.v4_bits, 0, 32);
    section.Number("v6_bits", truncate.v6_bits, 0, 128);
  }

  // For the steps that read one field and write another.
  template <class Settings>
  static void FieldAndInto(Section& section, Settings& settings) {
    section.Text("field", settings.field, CheckOneField);
    section.Text("into", settings.into, CheckOneChangeableField);
  }

  static void Declare(Section& section, step::IpToInteger& convert) {
    section.Text("field", convert.field, CheckOneChangeableField);
    section.Text("into", convert.into, CheckOneChangeableField);
  }

  static void Declare(Section& section, step::Url& url) { FieldAndInto(section, url); }
  static void Declare(Section& section, step::UserAgent& agent) { FieldAndInto(section, agent); }

  static void Declare(Section& section, step::Geo& geo) {
    section.Require("database");
    section.Text("database", geo.database, CheckPath);
    FieldAndInto(section, geo);
  }

  void Declare(Section& section, step::Bots& bots) const {
    FieldAndInto(section, bots);
    section.Value("action", [&bots](std::string_view text) {
      bots.drop = absl::EqualsIgnoreCase(text, "drop");
      return bots.drop || absl::EqualsIgnoreCase(text, "flag") ? absl::OkStatus()
                                                               : absl::InvalidArgumentError("flag or drop");
    });
    section.Flag("crawlers", bots.crawlers);
    section.Number("rate", bots.rate, 1, 1'000'000'000);
    section.Time("per", bots.per, 1s, 24h);
    if (!section.Has("rate")) {
      if (section.Has("per") || !bots.crawlers) section.Require("rate");
    } else if (flow_.from.empty()) {
      section.Refuse("rate",
                     "needs a flow with `from:`, which sees each event once and all of a visitor's together; add a "
                     "flow that reads this one, and put the step there");
    } else if (flow_.join) {
      section.Refuse("rate", "must come before the join, which spreads a visitor's events by its key");
    }
  }

  static void Declare(Section& section, step::Lookup& lookup) {
    for (const std::string_view key : {"key", "column", "into"}) section.Require(key);
    section.Text("key", lookup.key, CheckOneField);
    section.Text("column", lookup.column, CheckSomeText);
    section.Text("into", lookup.into, CheckOneChangeableField);
    std::set<std::string> columns;
    section.List("columns", lookup.columns, Unique(CheckSomeText, columns, "each column once"));
    section.RefuseEmptyList("columns");
    if (section.Has("file") == section.Has("postgres")) section.Refuse("file", "give either `file` or `postgres`");
    section.Text("file", lookup.file, CheckTableFile);
    if (!section.Has("postgres")) return;
    section.Text("postgres", lookup.postgres, CheckSomeText, Section::Show::kNothing);
    section.Require("table");
    section.Text("table", lookup.table, CheckSomeText);
    section.Size("cache", lookup.cache, kKiB, 64 * kGiB);
    section.Time("cache_for", lookup.cache_for, 0s, std::chrono::days(365));
    section.Time("timeout", lookup.timeout, 1s, 1min);
  }

  void Declare(Section& section, step::JoinPlace& /*place*/) {
    DeclareJoin(section, shared_, flow_);
    if (flow_.join->into.empty()) return;
    if (const absl::Status refusal = CheckChangeableFields(flow_.join->into); !refusal.ok()) {
      section.Refuse("into", absl::StrCat("expected ", refusal.message()));
    }
  }

  Section& item_;
  SharedRules& shared_;
  Flow& flow_;
  Step& step_;
  std::string_view kind_;
};

void DeclareFlowTest(Section& section, FlowTest& test) {
  section.Require("name");
  section.Text("name", test.name, CheckSomeText);
  section.Text("source", test.source, CheckSourceName);
  const Node events = section.Structure("events");
  const auto is_map = [](const Node& event) { return event.kind == Node::Kind::kMap; };
  if (events.kind != Node::Kind::kList || events.children.empty() || !std::ranges::all_of(events.children, is_map)) {
    section.Refuse("events", "expected a list of events, such as [{type: track, event: Clicked, userId: u1}]");
  }
  for (const Node& event : events.children) test.events.push_back(ToJson(event));
  section.Require("expect");
  section.List("expect", test.expect, CheckCondition);
  section.List("dead", test.dead, CheckSomeText);
}

}  // namespace

void DeclareSteps(Section& section, const LoadOptions& /*options*/, SharedRules& shared, Flow& flow) {
  Steps steps;
  section.Items("steps", [&](Section& item) { StepReader(item, shared, flow, steps.list.emplace_back()).Read(); });
  if (flow.join && LosesKeyBeforeJoin(steps, *flow.join)) {
    section.Refuse("steps", absl::StrCat("the join needs ", flow.join->key,
                                         " as it came; hash, remove or leave it out after the join"));
  }
  section.Items("tests", [&steps](Section& item) { DeclareFlowTest(item, steps.tests.emplace_back()); });
  if (!steps.list.empty() || !steps.tests.empty()) flow.steps.Emplace() = std::move(steps);
}

}  // namespace oncelog::config
