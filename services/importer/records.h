#pragma once

#include <memory>
#include <span>

#include "csv/lines.h"
#include "importer/decoder.h"
#include "importer/identity.h"
#include "importer/input.h"

namespace oncelog::importer {

// One pass over a file's records.
class Records {
 public:
  // `format` must outlive it.
  Records(std::unique_ptr<Input> input, const Format& format, const Position& start)
      : input_(std::move(input)), format_(format), decoder_(format.make_decoder()), start_(start), position_(start) {}

  // Null if there is none for now. Valid until the next call.
  absl::StatusOr<const Record*> Next();
  // Takes the file to be complete, so that a last line without an ending counts.
  void End() { lines_.End(); }
  // The furthest of `candidates` that lies in this file, or else its start. Found by a pass of its own.
  absl::StatusOr<Position> Furthest(std::span<const Position> candidates) const;

  const Input& input() const { return *input_; }
  const Format& format() const { return format_; }
  Decoder& decoder() { return *decoder_; }
  // After the last record.
  const Position& position() const { return position_; }

 private:
  std::unique_ptr<Input> input_;
  const Format& format_;
  std::unique_ptr<Decoder> decoder_;
  csv::Lines lines_;
  Position start_;
  Position position_;
};

}  // namespace oncelog::importer
