#pragma once

#include <array>
#include <string>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "stage/stage.h"

namespace oncelog::stage {

using Lines = google::protobuf::RepeatedPtrField<v1::LedgerLine>;
using TermCounts = std::array<std::uint64_t, v1::LedgerLine::Term_ARRAYSIZE>;

// Adds up what became of a task's events, in the open lines of its checkpoint.
class Ledger {
 public:
  explicit Ledger(Lines& lines);

  void Book(Term term, std::string_view stream, std::string_view source, std::int64_t minute, event::Tally tally);
  // Books each group that is not masked.
  void BookFrame(Term term, std::string_view stream, const v1::Frame& frame);

  Lines TakeLines();
  // What was booked since the last call.
  TermCounts TakeCounts() { return std::exchange(counts_, {}); }

 private:
  // The views point into the line itself.
  using Key = std::tuple<Term, std::string_view, std::string_view, std::int64_t>;

  void Index(v1::LedgerLine& line);
  v1::LedgerLine& LineOf(Term term, std::string_view stream, std::string_view source, std::int64_t minute);

  Lines& lines_;
  absl::flat_hash_map<Key, v1::LedgerLine*> index_;
  std::array<v1::LedgerLine*, v1::LedgerLine::Term_ARRAYSIZE> latest_{};  // Most bookings repeat their line.
  TermCounts counts_{};
};

}  // namespace oncelog::stage
