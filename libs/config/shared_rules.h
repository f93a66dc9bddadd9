#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "config/address.h"
#include "config/load.h"
#include "config/section.h"

namespace oncelog::config {

// `rule`, and each text only once among those that share `seen`.
Section::Rule Unique(Section::Rule rule, std::set<std::string>& seen, std::string_view allowed);

// Reads the settings that several sections have, and holds what is checked across sections.
class SharedRules {
 public:
  SharedRules(const LoadOptions& options, const Config& config) : options_(options), config_(config) {}

  // Empty if the listener is off.
  std::optional<Address> Listener(Section& section, std::string_view owner, std::string_view key, std::string& text);
  void TlsFiles(Section& parent, Tls& tls) const;
  void AuthorityFile(Section& tls, std::string& path) const;
  // `events`, all by default, and `sources`, which must have been read by now.
  void Selection(Section& section, event::Selection& selection) const;

 private:
  const LoadOptions& options_;
  const Config& config_;
  std::map<std::string, Address> listeners_;
};

}  // namespace oncelog::config
