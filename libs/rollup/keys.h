// The keys of the second phase's table. docs/aggregates.md lists them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rollup/calendar.h"

namespace oncelog::rollup {

// A key's first byte.
enum class Cell : char {
  kWindow = 'i',   // Window: when it last changed, or kExpiring.
  kMember = 'm',   // Window, group, member: Sightings.
  kPane = 'p',     // Group, day: Figures.
  kRow = 'r',      // Window, group: Figures.
  kExpired = 'x',  // Window.
  kState = 'z',    // TotalsState. It sorts last, so it is logged after the changes that it covers.
};

constexpr std::string_view kExpiring = "-";
constexpr std::size_t kTextBytesMax = 1'024;

inline bool IsCell(std::string_view key, Cell cell) { return key.starts_with(static_cast<char>(cell)); }
inline std::string KeyOf(Cell cell) { return {static_cast<char>(cell)}; }
// The window is 0 unless windows tumble.
std::string KeyOf(Cell cell, Seconds window, std::string_view group = {});
Seconds WindowOfKey(std::string_view key);
std::string_view GroupOfRowKey(std::string_view key);

std::string PaneKey(std::string_view group, Seconds day);
Seconds DayOfPaneKey(std::string_view key);
std::string_view GroupOfPaneKey(std::string_view key);

// A text past kTextBytesMax is cut, and ends in a hash of the whole, which keeps it apart from others.
void AppendBounded(std::string& out, std::string_view text);

// A group is the texts of its fields, each closed by a zero, and then a byte for each that says whether it is a string.
struct GroupValue {
  std::string text;  // A string's characters, or else JSON.
  bool is_string = false;

  std::string Json() const;
};

void AppendGroupText(std::string& group, std::string_view text);
inline void AppendGroupKind(std::string& kinds, bool is_string) { kinds += is_string ? 's' : 'j'; }
std::vector<GroupValue> SplitGroup(std::string_view group);

}  // namespace oncelog::rollup
