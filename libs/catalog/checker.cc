#include "catalog/checker.h"

#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/json.h"
#include "catalog/catalog.h"
#include "catalog/schema.h"
#include "config/source_policy.h"
#include "event/record.h"
#include "metrics/metrics.h"
#include "tracking/parser.h"

namespace oncelog::catalog {
namespace {

// Deeper than access lets anything be.
constexpr int kAnyNesting = 1001;

// One revision of a name, ready to check with.
struct Rule {
  std::shared_ptr<const Revision> revision;
  std::shared_ptr<const Schema> schema;
  absl::Status unusable;  // Another version of oncelog may have stored a schema that this one refuses.
  metrics::Counter* deprecated_events = nullptr;
};

class SharedCheckers final : public Checkers {
 public:
  explicit SharedCheckers(stream::Log& log) : catalog_(Catalog::Follow(log)) {}

  void Reload(const config::Config& config) override {
    const std::scoped_lock lock(mutex_);
    strict_sources_.clear();
    for (const config::Source& source : config.sources) {
      if (config::PolicyOf(source).violations == config::Violations::kDeadLetter) strict_sources_.insert(source.name);
    }
  }

  std::unique_ptr<Checker> Make() override;

  Catalog& catalog() { return *catalog_; }

  bool IsStrict(std::string_view source) {
    const std::scoped_lock lock(mutex_);
    return strict_sources_.contains(source);
  }

  // A schema is compiled when its first event comes.
  Rule RuleOf(const std::shared_ptr<const Revision>& revision) {
    const Definition& definition = revision->definition;
    const std::scoped_lock lock(mutex_);
    Rule& rule = rules_[definition.name];
    if (rule.revision == revision) return rule;
    rule = {.revision = revision};
    if (!definition.schema.empty()) {
      const auto schema = Schema::Compile(definition.schema);
      rule.schema = schema.value_or(nullptr);
      rule.unusable = schema.status();
    }
    if (definition.state == State::kDeprecated) {
      rule.deprecated_events = &metrics::GetCounter(
          "catalog_deprecated_events_total", "Events of deprecated names, once a flow.", {{"event", definition.name}});
    }
    return rule;
  }

 private:
  std::shared_ptr<Catalog> catalog_;
  std::mutex mutex_;
  absl::flat_hash_set<std::string> strict_sources_;
  absl::flat_hash_map<std::string, Rule> rules_;
};

std::vector<Violation> ViolationsOf(const Rule& rule, std::span<const tracking::Member> members) {
  if (rule.revision == nullptr) return {};
  const Definition& definition = rule.revision->definition;
  if (definition.state == State::kRetired) return {{"/event", "retired", "is retired"}};
  if (!rule.unusable.ok()) return {{"/event", "schema", absl::StrCat("cannot be checked: ", rule.unusable.message())}};
  if (rule.schema == nullptr) return {};
  const std::string_view subject = SubjectOf(definition.name);
  const auto found = std::ranges::find_last(members, subject, &tracking::Member::name);
  const bool given = !found.empty() && found.front().value() != "null";
  std::vector<Violation> violations = rule.schema->Check(given ? found.front().value() : "{}");
  for (Violation& violation : violations) violation.path = absl::StrCat("/", subject, violation.path);
  return violations;
}

std::string AnnotationOf(std::span<const Violation> violations) {
  const auto add = [](std::string* out, const Violation& violation) {
    absl::StrAppend(out, R"({"path":)", JsonString(violation.path), R"(,"rule":)", JsonString(violation.rule),
                    R"(,"message":)", JsonString(violation.message), "}");
  };
  return absl::StrCat(R"(,"violations":[)", absl::StrJoin(violations, ",", add), "]");
}

std::string SentenceOf(std::span<const Violation> violations) {
  const auto add = [](std::string* out, const Violation& one) { absl::StrAppend(out, one.path, " ", one.message); };
  return absl::StrJoin(violations, "; ", add) + ".";
}

void Rewrite(event::Entry& entry, std::span<const tracking::Member> members, std::string_view annotation,
             std::string& buffer) {
  buffer.clear();
  for (const tracking::Member& member : members) {
    if (member.key != tracking::Key::kViolations) buffer.append(buffer.empty() ? "{" : ",").append(member.json);
  }
  if (buffer.empty()) buffer = R"({"violations":[])";  // A body has at least one member.
  buffer.append(annotation).push_back('}');
  entry.body = buffer;
}

class ThreadChecker final : public Checker {
 public:
  explicit ThreadChecker(SharedCheckers& shared) : shared_(shared), snapshot_(shared.catalog().Current()) {}

  absl::Status CatchUp() override {
    const absl::Status status = shared_.catalog().Latest().status();
    Refresh();
    return status;
  }

  void Refresh() override {
    if (auto current = shared_.catalog().Current(); current != snapshot_) {
      snapshot_ = std::move(current);
      rules_.clear();
    }
  }

  bool Checks(std::string_view source, std::string_view name) override {
    return source != event::kVerifySource && Find(name) != nullptr;
  }

  void Check(event::Entry& entry, std::string& buffer) override {
    const Rule* rule = entry.dead() || entry.source == event::kVerifySource ? nullptr : Find(entry.name);
    if (rule == nullptr) return;
    if (rule->deprecated_events != nullptr) rule->deprecated_events->Increment();
    const auto upload = tracking::Parser::OfThisThread().ParseEvent(entry.body, kAnyNesting);
    if (!upload.ok()) {
      event::Reject(entry, event::RejectedBy::kFlow, "invalid_json", upload.status().message(), buffer);
      return;
    }
    const auto members = (*upload)->events.front().members.In((*upload)->members);
    if (std::ranges::contains(members, tracking::Key::kViolations, &tracking::Member::key)) {
      Rewrite(entry, members, "", buffer);
    }
    const std::vector<Violation> violations = ViolationsOf(*rule, members);
    if (violations.empty()) return;

    const State state = rule->revision->definition.state;
    const std::string annotation = AnnotationOf(violations);
    const bool rejects = (state != State::kDraft && shared_.IsStrict(entry.source)) ||
                         entry.body.size() + annotation.size() > event::kBodyBytesMax;
    metrics::GetCounter("catalog_violations_total", "Events that broke their definition, once a flow.",
                        {{"event", std::string(entry.name)}, {"action", rejects ? "dead_letter" : "annotate"}})
        .Increment();
    if (rejects) {
      const std::string_view reason = state == State::kRetired ? "retired_event" : "schema_violation";
      event::Reject(entry, event::RejectedBy::kFlow, reason, SentenceOf(violations), buffer);
    } else {
      Rewrite(entry, members, annotation, buffer);
    }
  }

 private:
  // Null for a name whose events no check has ever touched. A removed name has a rule without a revision.
  const Rule* Find(std::string_view name) {
    if (const auto known = rules_.find(name); known != rules_.end()) return &known->second;
    if (snapshot_ == nullptr || !snapshot_->ever_checked.contains(name)) return nullptr;
    const auto registered = snapshot_->events.find(name);
    return &(rules_[name] = registered == snapshot_->events.end() ? Rule() : shared_.RuleOf(registered->second));
  }

  SharedCheckers& shared_;
  std::shared_ptr<const Snapshot> snapshot_;
  absl::flat_hash_map<std::string, Rule> rules_;
};

std::unique_ptr<Checker> SharedCheckers::Make() { return std::make_unique<ThreadChecker>(*this); }

}  // namespace

std::unique_ptr<Checkers> Checkers::Start(const runtime::Context& context) {
  auto checkers = std::make_unique<SharedCheckers>(context.log);
  checkers->Reload(context.config);
  return checkers;
}

}  // namespace oncelog::catalog
