#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "tracking/encode.h"
#include "tracking/facts.h"

namespace oncelog::tracking {

// The members of a batch's `context` or `integrations`, which each event gets unless it has its own.
class Defaults {
 public:
  explicit Defaults(std::span<const Member> members);

  const Index& index() const { return index_; }
  bool empty() const { return members_.empty(); }
  // Appends those that are not among `own`, each followed by a comma.
  void AppendMissing(std::string& out, std::span<const Member> own);

 private:
  Index index_;
  std::vector<const Member*> members_;
  absl::flat_hash_map<std::string_view, std::size_t> places_;
  std::vector<bool> overridden_;
};

// Writes the JSON of one request's events. Each result is valid until the next call.
class BodyWriter {
 public:
  BodyWriter(const Upload& upload, const Arrival& arrival);

  // The body of the event's entry.
  std::string_view Delivered(const Facts& facts);
  // The event as it came, less its write key.
  std::string_view Original(const Facts& facts);
  // A member of the merged context; empty if it has none.
  std::string_view ContextValue(const Facts& facts, Key key) const;

 private:
  void AppendOwn(const Facts& facts, const Member& member);
  void AppendRenamed(const Facts& facts, const Member& member, std::string_view name);
  void AppendMerged(const Member* sent, std::string_view name, Range own, Defaults& defaults, bool add_ip);
  void AppendAdditions(const Facts& facts);
  void AppendOriginalTimestamp(const Facts& facts);
  bool WantsIp(const Facts& facts) const;
  void Put(std::string_view member);
  void Put(std::string_view name, std::string_view value);
  void CloseObject();

  const Upload& upload_;
  const Arrival& arrival_;
  Defaults context_;
  Defaults integrations_;
  std::string out_;  // Each member is followed by a comma, until the object is closed.
};

}  // namespace oncelog::tracking
