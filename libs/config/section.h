// Reads one map of the file into settings. Asking for a key declares it; any other key is a mistake.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "config/document.h"
#include "config/values.h"

namespace oncelog::config {

// What the sections of one file share.
struct Reading {
  Mistakes& mistakes;
  const Environment& environment;
  // The value in effect, given or default, of each setting outside the lists of Items, by its dotted name.
  std::map<std::string, std::string> values;
  std::vector<std::string> reloading;  // The names that Reloads has taken out of `values`.
};

// Each reader leaves its target alone if the key is absent or its value is refused.
class Section {
 public:
  using Declare = std::function<void(Section&)>;
  // Refuses a text with an error whose message says what is allowed.
  using Rule = std::function<absl::Status(std::string_view)>;
  enum class Show : std::uint8_t { kValue, kNothing };  // Whether a message may repeat the value.

  static void ReadRoot(const Node& root, Reading& reading, const Declare& declare);

  // A value of any form, which `accept` stores. Unlike the rest, it is left out of Reading::values.
  void Value(std::string_view key, const Rule& accept, Show show = Show::kValue);
  void Text(std::string_view key, std::string& target, const Rule& rule, Show show = Show::kValue);
  void Flag(std::string_view key, bool& target);
  void Number(std::string_view key, int& target, int min, int max);
  void Time(std::string_view key, Duration& target, Duration min, Duration max);
  void Size(std::string_view key, std::uint64_t& target, std::uint64_t min, std::uint64_t max);
  // A list of texts, or a single one.
  void List(std::string_view key, std::vector<std::string>& target, const Rule& rule, Show show = Show::kValue);
  // A map with keys of the user's choice. A list as a value is joined with commas. `check` words its own message.
  void Pairs(std::string_view key, std::map<std::string, std::string>& target,
             const std::function<absl::Status(const std::string& name, const std::string& value)>& check);
  // A map of further settings. `declare` runs even if the key is absent.
  void Child(std::string_view key, const Declare& declare);
  // A list of such maps.
  void Items(std::string_view key, const Declare& declare_item);
  // Whatever stands under the key, with its variables replaced. Left out of Reading::values.
  Node Structure(std::string_view key);

  // The settings read so far under this key take effect on a reload.
  void Reloads(std::string_view key);

  // Declares `key` too.
  bool Has(std::string_view key) { return Find(key) != nullptr; }
  void Require(std::string_view key);
  // Refuses `[]`, for a list whose default is "all".
  void RefuseEmptyList(std::string_view key);
  // Adds a mistake at the line of `key`, or of this section if the key is absent.
  void Refuse(std::string_view key, std::string_view message);

 private:
  Section(const Node& node, std::string prefix, Reading& reading, bool in_list)
      : node_(node), prefix_(std::move(prefix)), reading_(reading), in_list_(in_list) {}

  void Read(const Declare& declare);
  void RefuseUnknown(const Node& member);
  bool ExpectMap(const Node& node, std::string_view name);
  const Node* Find(std::string_view key);
  // Passes the text of `node` to `accept`, and reports what is wrong with either.
  void Take(const Node& node, std::string_view key, Show show, const Rule& accept);
  void TakeEach(const Node& node, std::string_view key, Show show, const Rule& accept);
  void SubstituteAll(Node& node, std::string_view key);
  template <class T, class Parse>
  void Parsed(std::string_view key, T& target, const Parse& parse);
  void Report(int line, std::string_view key, std::string_view message);
  void Remember(std::string_view key, std::string value);

  const Node& node_;
  std::string prefix_;
  Reading& reading_;
  bool in_list_;
  std::vector<std::string> declared_;
};

}  // namespace oncelog::config
