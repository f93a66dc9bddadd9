#include "importer/records.h"

#include <algorithm>

namespace oncelog::importer {

absl::StatusOr<const Record*> Records::Next() {
  while (true) {
    ASSIGN_OR_RETURN(const Record* record, decoder_->Next(lines_));
    if (record != nullptr) position_ = position_.After(record->content);
    if (record != nullptr || lines_.ended()) return record;
    ASSIGN_OR_RETURN(const std::string_view bytes, input_->Read());
    if (bytes.empty()) return nullptr;
    lines_.Append(bytes);
  }
}

absl::StatusOr<Position> Records::Furthest(std::span<const Position> candidates) const {
  std::uint64_t last = 0;
  for (const Position& candidate : candidates) last = std::max(last, candidate.records);
  ASSIGN_OR_RETURN(std::unique_ptr<Input> input, input_->Again());
  Records pass(std::move(input), format_, start_);
  Position furthest = start_;
  while (pass.position_.records < last) {
    ASSIGN_OR_RETURN(const Record* record, pass.Next());
    if (record == nullptr) break;
    if (std::ranges::contains(candidates, pass.position_)) furthest = pass.position_;
  }
  return furthest;
}

}  // namespace oncelog::importer
