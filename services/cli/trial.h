#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace oncelog::cli {

// The events of one run of `verify`, and the comparison of what arrives with them. Keeps a byte for each event.
class Trial {
 public:
  struct Tally {
    std::size_t lost = 0;
    std::size_t doubled = 0;
    std::size_t changed = 0;
    std::string example;  // The first event that went wrong, in words; empty if none did.
  };

  // `run` sets these events apart from those of other runs.
  Trial(std::uint64_t run, std::size_t events);
  ~Trial();

  // A track call as JSON; the same each time.
  std::string Event(std::size_t number) const;
  // Takes queue records, one a line, and passes over those of other runs.
  void Observe(std::string_view lines);

  std::size_t arrived() const { return arrived_; }
  Tally Count() const;

 private:
  struct Parsers;

  void ObserveRecord(std::string_view record);
  std::string Id(std::size_t number) const;

  std::string id_prefix_;
  std::vector<std::uint8_t> fates_;
  std::size_t arrived_ = 0;
  std::unique_ptr<Parsers> parsers_;
};

}  // namespace oncelog::cli
