// The table's columns, and one event as a row of them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "base/clock.h"

namespace oncelog::archive {

struct Column {
  enum class Kind : std::uint8_t {
    kText,
    kLabel,  // Text with few distinct values.
    kJson,
    kTime,
  };
  std::string_view name;  // That of the queue record's member, but for `extra`.
  Kind kind;
};

constexpr auto kColumns = std::to_array<Column>({
    {"fingerprint", Column::Kind::kText},
    {"source", Column::Kind::kLabel},
    {"receivedAt", Column::Kind::kTime},
    {"timestamp", Column::Kind::kTime},
    {"type", Column::Kind::kLabel},
    {"event", Column::Kind::kLabel},
    {"name", Column::Kind::kLabel},
    {"messageId", Column::Kind::kText},
    {"userId", Column::Kind::kText},
    {"anonymousId", Column::Kind::kText},
    {"properties", Column::Kind::kJson},
    {"traits", Column::Kind::kJson},
    {"context", Column::Kind::kJson},
    {"sentAt", Column::Kind::kTime},
    {"originalTimestamp", Column::Kind::kTime},
    {"extra", Column::Kind::kJson},
});
constexpr std::size_t kFingerprint = 0;
constexpr std::size_t kTimestamp = 3;
constexpr std::size_t kStamps = 4;  // The columns up to here are what oncelog adds to an event.
// An object of the members that have no column, or that their column cannot give back as they were sent.
constexpr std::size_t kExtra = kColumns.size() - 1;

// A cell without data is null. That of a time holds the bytes of its microseconds since 1970.
using Row = std::array<std::string_view, kColumns.size()>;

inline bool IsNull(std::string_view cell) { return cell.data() == nullptr; }

inline WallTime TimeIn(std::string_view cell) {
  std::int64_t micros = 0;
  return TakeFixed(cell, micros) ? FromMicros(micros) : WallTime();
}

}  // namespace oncelog::archive
