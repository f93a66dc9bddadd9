// What the catalog holds, as plain values. docs/catalog.md and docs/traffic.md say what each does.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/clock.h"

namespace oncelog::catalog {

enum class State : std::uint8_t { kDraft, kActive, kDeprecated, kRetired };
constexpr auto kStateNames = std::to_array<std::string_view>({"draft", "active", "deprecated", "retired"});

enum class Priority : std::uint8_t { kLow, kNormal, kCore };
constexpr auto kPriorityNames = std::to_array<std::string_view>({"low", "normal", "core"});

struct Definition {
  std::string name;
  std::string owner;
  std::string description;
  State state = State::kActive;
  Priority priority = Priority::kNormal;
  std::string schema;  // JSON Schema, as JSON text, for the member that SubjectOf names. Empty: none.

  friend bool operator==(const Definition&, const Definition&) = default;
};

// The member of an event that its schema describes.
constexpr std::string_view SubjectOf(std::string_view name) {
  return name == "$identify" || name == "$group" ? "traits" : "properties";
}

// What SDKs do with the events of a low-priority name.
struct Throttle {
  Duration delay{};
  double sample_rate = 1;  // The share of users whose events are sent.

  friend bool operator==(const Throttle&, const Throttle&) = default;
};

struct Policy {
  Throttle low;
  std::map<std::string, Throttle> names;  // In place of `low`, for these names while their priority is low.

  friend bool operator==(const Policy&, const Policy&) = default;
};

// Who made a change, and when.
struct Stamp {
  std::int64_t revision = 0;  // Counts the changes to one name, or to the policy, from 1.
  WallTime time;
  std::string author;
  bool forced = false;  // It broke the schema before it.
};

struct Revision {
  Definition definition;
  Stamp stamp;
  bool removed = false;
};

struct PolicyRevision {
  Policy policy;
  Stamp stamp;
};

}  // namespace oncelog::catalog
