// hash and remove.
#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "steps/conceal_targets.h"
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

class ConcealStep final : public Step {
 public:
  ConcealStep(ConcealTargets targets, const std::string& secret) : targets_(std::move(targets)) {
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

  const ConcealTargets targets_;
  std::optional<Hmac> hmac_;
  std::vector<Found> found_;
};

}  // namespace

Loaded LoadStep(const config::step::Conceal& settings, const config::Flow& flow) {
  return Making<ConcealStep>(TargetsOf(settings, flow), settings.secret);
}

}  // namespace oncelog::steps
