#include "stage/ledger.h"

namespace oncelog::stage {

Ledger::Ledger(Lines& lines) : lines_(lines) {
  for (v1::LedgerLine& line : lines_) Index(line);
}

void Ledger::Index(v1::LedgerLine& line) { index_[{line.term(), line.stream(), line.source(), line.minute()}] = &line; }

void Ledger::Book(Term term, std::string_view stream, std::string_view source, std::int64_t minute,
                  event::Tally tally) {
  if (tally.count == 0) return;
  counts_[term] += tally.count;
  v1::LedgerLine*& line = latest_[term];
  if (line == nullptr || line->minute() != minute || line->source() != source || line->stream() != stream) {
    line = &LineOf(term, stream, source, minute);
  }
  block::SetTally(*line, tally += block::TallyOf(*line));
}

v1::LedgerLine& Ledger::LineOf(Term term, std::string_view stream, std::string_view source, std::int64_t minute) {
  if (const auto found = index_.find({term, stream, source, minute}); found != index_.end()) return *found->second;
  v1::LedgerLine& line = *lines_.Add();
  line.set_term(term);
  line.set_stream(stream);
  line.set_source(source);
  line.set_minute(minute);
  Index(line);
  return line;
}

void Ledger::BookFrame(Term term, std::string_view stream, const v1::Frame& frame) {
  block::SumGroups(frame, [&](const block::Group& run) { Book(term, stream, run.source, run.minute, run.tally); });
}

Lines Ledger::TakeLines() {
  index_.clear();
  latest_ = {};
  return std::exchange(lines_, {});
}

}  // namespace oncelog::stage
