// hash and remove.
#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "config/step_fields.h"
#include "steps/step.h"

namespace oncelog::steps {
namespace {

// A shorter value may be inside a messageId by chance.
constexpr std::size_t kTellingBytesMin = 8;

class Hmac {
 public:
  explicit Hmac(std::string_view secret) {
    const std::unique_ptr<EVP_MAC, decltype(&EVP_MAC_free)> kind(EVP_MAC_fetch(nullptr, "HMAC", nullptr), EVP_MAC_free);
    if (kind) context_.reset(EVP_MAC_CTX_new(kind.get()));
    std::string digest = "SHA256";
    const std::array settings = {OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
                                 OSSL_PARAM_construct_end()};
    if (!context_ || EVP_MAC_init(context_.get(), Unsigned(secret), secret.size(), settings.data()) != 1) {
      Die("OpenSSL has no HMAC-SHA-256");
    }
  }

  std::string Hex(std::string_view text) {
    std::array<unsigned char, 32> sum{};
    std::size_t bytes = 0;
    if (EVP_MAC_init(context_.get(), nullptr, 0, nullptr) != 1 ||
        EVP_MAC_update(context_.get(), Unsigned(text), text.size()) != 1 ||
        EVP_MAC_final(context_.get(), sum.data(), &bytes, sum.size()) != 1) {
      Die("HMAC-SHA-256 failed");
    }
    return absl::BytesToHexString(BytesOf(sum));
  }

 private:
  static const unsigned char* Unsigned(std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
  }

  std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)> context_{nullptr, EVP_MAC_CTX_free};
};

struct Targets {
  std::vector<condition::Path> named;
  std::vector<condition::Path> twins;
  bool watches_message_id = false;
};

// One spelling for each field.
std::string Spell(Route route) {
  std::string text;
  for (const condition::Step& step : route) {
    if (const auto* name = std::get_if<std::string>(&step)) {
      text += JsonString(*name);
    } else {
      const auto* index = std::get_if<std::size_t>(&step);
      absl::StrAppend(&text, "[", index == nullptr ? "*" : absl::StrCat(*index), "]");
    }
  }
  return text;
}

// SDKs and access copy traits between `traits` and `context.traits`, and mobile SDKs keep the user's ids among them.
std::vector<condition::Path> TwinsOf(const condition::Path& path) {
  const auto inside = [](const char* name, condition::Path rest) {
    rest.insert(rest.begin(), name);
    return rest;
  };
  const std::string spelled = Spell(path);
  if (spelled.starts_with(R"("context""traits")")) return {condition::Path(path.begin() + 1, path.end())};
  if (spelled.starts_with(R"("traits")")) return {inside("context", path)};
  if (spelled != R"("userId")" && spelled != R"("anonymousId")") return {};
  return {inside("traits", path), inside("context", inside("traits", path))};
}

// `path`, and what it was called before each earlier `rename`, which leaves the twins of the old name behind.
std::vector<condition::Path> NamesOf(const condition::Path& path, std::span<const config::Step> earlier) {
  std::vector<condition::Path> names = {path};
  for (const config::Step& step : earlier | std::views::reverse) {
    const auto* rename = std::get_if<config::step::Rename>(&step.action);
    if (rename == nullptr) continue;
    for (const condition::Path& name : auto(names)) {
      for (const auto& [from, to] : rename->targets) {
        const condition::Path target = Field(to).path;
        if (!config::Covers(target, name) && !config::Covers(name, target)) continue;
        std::ranges::copy(name | std::views::drop(target.size()),
                          std::back_inserter(names.emplace_back(Field(from).path)));
      }
    }
  }
  return names;
}

const config::step::Conceal* ConcealIn(const config::Step& step) {
  return std::get_if<config::step::Conceal>(&step.action);
}

// The fields that are concealed by name in every event that `own` applies to.
std::set<std::string> NamedAlongWith(const config::Step& own, const std::vector<config::Step>& steps) {
  std::set<std::string> named;
  for (const config::Step& step : steps) {
    const config::step::Conceal* other = ConcealIn(step);
    if (other == nullptr || (!step.only_if.empty() && step.only_if != own.only_if)) continue;
    for (const std::string& field : other->fields) named.insert(Spell(Field(field).path));
  }
  return named;
}

// A field that the flow names itself is left to that step, or it would be hashed twice.
Targets TargetsOf(const config::step::Conceal& settings, const config::Flow& flow) {
  const std::vector<config::Step>& steps = flow.steps->list;
  const auto own = std::ranges::find(steps, &settings, ConcealIn);
  std::set<std::string> taken = NamedAlongWith(*own, steps);
  Targets targets{.watches_message_id = !taken.contains(R"("messageId")")};
  for (const std::string& field : settings.fields) {
    for (const condition::Path& name : NamesOf(targets.named.emplace_back(Field(field).path), {steps.begin(), own})) {
      for (condition::Path& twin : TwinsOf(name)) {
        if (taken.insert(Spell(twin)).second) targets.twins.push_back(std::move(twin));
      }
    }
  }
  return targets;
}

class ConcealStep final : public Step {
 public:
  ConcealStep(Targets targets, const std::string& secret) : targets_(std::move(targets)) {
    if (!secret.empty()) hmac_.emplace(secret);
  }

  // All raw values are read before the first is replaced.
  void Apply(Record& record) override {
    found_.clear();
    for (const condition::Path& path : targets_.named) record.body().Visit(path, [this](Node& node) { Add(node); });
    AddTwins(record);
    if (found_.empty()) return;
    AddMessageId(record.body());
    for (const auto& [raw, node] : found_) {
      if (!hmac_) {
        node->Remove();
      } else if (!raw.empty()) {  // Or all events without an id would share one.
        node->SetString(hmac_->Hex(raw));
      }
    }
  }

 private:
  struct Found {
    std::string_view raw;
    Node* node;
  };

  static std::string_view RawOf(Node& node) { return node.is_container() ? node.Json() : node.Text().value_or(""); }
  void Add(Node& node) { found_.push_back({.raw = RawOf(node), .node = &node}); }

  // A twin need not be equal: an earlier step may have rewritten the named field, or the event may have only the twin.
  // But a group call's `traits` are the group's, and its `context.traits` the user's.
  void AddTwins(Record& record) {
    const bool only_if_equal = record.item().entry.name == "$group";
    if (only_if_equal) std::ranges::sort(found_, {}, &Found::raw);
    const std::size_t named = found_.size();
    for (const condition::Path& path : targets_.twins) {
      record.body().Visit(path, [&](Node& node) {
        if (!only_if_equal ||
            std::ranges::binary_search(std::span(found_).first(named), RawOf(node), {}, &Found::raw)) {
          Add(node);
        }
      });
    }
  }

  void AddMessageId(Node& body) {
    Node* const message_id = targets_.watches_message_id ? body.Member("messageId") : nullptr;
    if (message_id == nullptr) return;
    const auto is_inside = [id = RawOf(*message_id).substr(0, event::kFieldBytesMax)](const Found& found) {
      return found.raw.size() >= kTellingBytesMin && absl::StrContainsIgnoreCase(id, found.raw);
    };
    if (std::ranges::any_of(found_, is_inside)) Add(*message_id);
  }

  const Targets targets_;
  std::optional<Hmac> hmac_;
  std::vector<Found> found_;
};

}  // namespace

Loaded LoadStep(const config::step::Conceal& settings, const config::Flow& flow) {
  return Making<ConcealStep>(TargetsOf(settings, flow), settings.secret);
}

}  // namespace oncelog::steps
