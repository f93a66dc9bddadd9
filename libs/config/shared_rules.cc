#include "config/shared_rules.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "config/rules.h"

namespace oncelog::config {

Section::Rule Unique(Section::Rule rule, std::set<std::string>& seen, std::string_view allowed) {
  return [rule = std::move(rule), &seen, allowed](std::string_view text) {
    RETURN_IF_ERROR(rule(text));
    return seen.emplace(text).second ? absl::OkStatus() : absl::InvalidArgumentError(allowed);
  };
}

std::optional<Address> SharedRules::Listener(Section& section, std::string_view owner, std::string_view key,
                                             std::string& text) {
  section.Text(key, text, [](std::string_view given) {
    return given.empty() ? absl::OkStatus() : Address::Parse(given).status();
  });
  if (text.empty()) return std::nullopt;
  Address address = *Address::Parse(text);
  for (const auto& [name, other] : listeners_) {
    const bool overlap = other.host == address.host || other.wildcard() || address.wildcard();
    if (address.port != 0 && address.port == other.port && overlap) {
      section.Refuse(key, absl::StrCat(text, " is also the port of ", name, "; give each listener its own"));
    }
  }
  listeners_.emplace(absl::StrCat(owner, ".", key), address);
  return address;
}

void SharedRules::TlsFiles(Section& parent, Tls& tls) const {
  parent.Child("tls", [&tls](Section& section) {
    const auto rule = [](std::string_view text) { return text.empty() ? absl::OkStatus() : CheckPath(text); };
    section.Text("certificate", tls.certificate, rule);
    section.Text("key", tls.key, rule, Section::Show::kNothing);
  });
  if (tls.certificate.empty() != tls.key.empty()) {
    parent.Refuse("tls", "needs both certificate and key, as paths of PEM files");
  } else if (!tls.key.empty() && options_.check_tls_files) {
    if (const absl::Status files = CheckTlsFiles(tls); !files.ok()) parent.Refuse("tls", files.message());
  }
}

void SharedRules::AuthorityFile(Section& tls, std::string& path) const {
  tls.Text("ca", path, CheckPath);
  if (path.empty() || !options_.check_tls_files) return;
  if (const absl::Status file = CheckAuthorityFile(path); !file.ok()) tls.Refuse("ca", file.message());
}

void SharedRules::Selection(Section& section, event::Selection& selection) const {
  selection.events = {"*"};
  section.List("events", selection.events, CheckEventPattern);
  section.RefuseEmptyList("events");
  section.List("sources", selection.sources, [this](std::string_view name) {
    std::set<std::string_view> names;
    for (const Source& source : config_.sources) {
      if (!source.name.empty()) names.insert(source.name);
    }
    if (names.contains(name)) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat("a name from `sources`: [", absl::StrJoin(names, ", "), "]"));
  });
  section.RefuseEmptyList("sources");
}

}  // namespace oncelog::config
