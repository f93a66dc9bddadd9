// Which of a record's named values (columns, variables or members) become which parts of its event.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "importer/decoder.h"
#include "importer/options.h"
#include "importer/time_reader.h"

namespace oncelog::importer {

enum Field : std::uint8_t { kUserId, kAnonymousId, kEventName, kMessageId, kTimestamp, kFieldCount };

// Empty where the record has none.
using Fields = std::array<std::string_view, kFieldCount>;
// For each field, the names that it is looked for under, best first.
using FieldNames = std::array<std::vector<std::string>, kFieldCount>;

// Those of CSV and JSON.
const FieldNames& UsualNames();

// The user's choices.
struct Mapping {
  struct Rule {
    std::string target;  // A field's name, `context.KEY` or `properties.KEY`.
    std::string name;
  };

  static absl::StatusOr<Mapping> Make(const Options& options);

  // The user's name for `field`, or else the `usual` ones.
  std::vector<std::string> NamesOf(Field field, const FieldNames& usual) const;
  // InvalidArgument if a rule asks for a name that is not among `names`.
  absl::Status CheckAgainst(std::span<const std::string> names) const;
  std::optional<Fault> WriteTime(std::string_view text, std::string& out) const;
  // Writes the type and the fields.
  std::optional<Fault> WriteFields(Fields fields, std::string& out) const;

  std::vector<Rule> rules;
  std::string event;  // For records without a name of their own.
  TimeReader times;
};

// A mapping, applied to one list of names.
struct Layout {
  struct Slot {
    std::size_t index;
    std::string key;  // `"name":`
  };

  Layout() = default;
  // With `keep_mapped`, a value that goes elsewhere is a property too, unless it is the time.
  Layout(const Mapping& mapping, const FieldNames& usual, std::span<const std::string> names, bool keep_mapped);

  Fields FieldsOf(std::span<const std::string_view> values) const;
  // Appends nothing if there is none.
  void WriteContext(std::span<const std::string_view> values, std::string& out) const;

  std::array<std::optional<std::size_t>, kFieldCount> fields;
  std::vector<Slot> context;
  std::vector<Slot> properties;
};

}  // namespace oncelog::importer
