#include "wal/cursor.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/bytes.h"
#include "base/logging.h"

namespace oncelog::wal {
namespace {

struct Survey {
  std::size_t bad_bytes;  // Up to the next intact record.
  bool had_been_synced;
};

// Looks past a bad record at the front of `rest`, the remainder of its segment.
Survey SurveyRest(Position at, std::string_view rest) {
  Survey survey{.bad_bytes = rest.size(), .had_been_synced = false};
  std::size_t place = 1;
  while (!survey.had_been_synced && (place = rest.find(kRecordMagic, place)) != std::string_view::npos) {
    const auto record = ParseRecord({.segment = at.segment, .offset = at.offset + place}, rest.substr(place));
    if (record) {
      survey.bad_bytes = std::min(survey.bad_bytes, place);
      survey.had_been_synced = record->synced_before > at.offset;
    }
    place += record ? record->size() : 1;
  }
  return survey;
}

}  // namespace

Cursor::Cursor(FileSystem& files, const Segments& segments, Reader reader, Position from)
    : files_(files), segments_(segments), reader_(reader) {
  if (const auto segment = segments.Find(reader, from.segment)) {
    at_ = from;
    number_ = segment->number;
  } else if (reader == Reader::kFollower && from.segment != 0) {
    const Segment removed = segments.LastRemoved();
    skipped_ = removed.id != from.segment;
    at_ = skipped_ ? Position{.segment = removed.id, .offset = removed.bytes} : from;
    number_ = removed.number;
  }
}

void Cursor::MovePast(const Segment& removed) {
  if (removed.number < number_) return;
  // A segment's last record is an empty one.
  skipped_ |= removed.number > number_ || at_.offset + sizeof(RecordHeader) < removed.bytes;
  at_ = {.segment = removed.id, .offset = removed.bytes};
  number_ = removed.number;
}

absl::StatusOr<std::span<const std::string_view>> Cursor::Next(Duration wait) {
  payloads_.clear();
  ends_.clear();
  const bool follows = reader_ == Reader::kFollower;
  const std::optional<Segment> segment = segments_.NextReadable(reader_, number_, at_.offset, wait);
  if (follows) MovePast(segments_.LastRemoved());
  if (!segment) return payloads_;
  if (!file_ || segment->id != at_.segment) {
    auto file = segments_.Open(reader_, *segment);
    if (follows && absl::IsNotFound(file.status())) {
      if (segment->kept) MovePast(*segment);  // Any other is just being renamed or removed.
      return payloads_;
    }
    ASSIGN_OR_RETURN(file_, std::move(file));
  }
  if (segment->id != at_.segment) at_ = {.segment = segment->id};
  number_ = segment->number;

  const std::uint64_t left = segment->bytes - at_.offset;
  ASSIGN_OR_RETURN(std::string_view bytes, Load(std::min(left, kReadBytes)));
  if (const std::uint64_t first = ClaimedSize(bytes); first > bytes.size() && first <= left) {
    ASSIGN_OR_RETURN(bytes, Load(first));
  }
  const std::uint64_t start = at_.offset;
  while (const std::optional<Record> record = ParseRecord(at_, bytes)) {
    bytes.remove_prefix(record->size());
    at_.offset += record->size();
    if (record->payload.empty()) continue;
    payloads_.push_back(record->payload);
    ends_.push_back(at_.offset);
  }
  if (at_.offset == start) RETURN_IF_ERROR(StepOverBadBytes(*segment));
  // An open file would keep a released segment's space.
  if (follows || at_.offset == segment->bytes) file_.reset();
  return payloads_;
}

absl::StatusOr<std::string_view> Cursor::Load(std::uint64_t bytes) {
  if (buffer_.size() < bytes || buffer_.size() > std::max(bytes, kReadBytes))
    buffer_ = std::string(std::max(bytes, kReadBytes), '\0');
  ASSIGN_OR_RETURN(const std::size_t read, file_->ReadAt(at_.offset, {buffer_.data(), bytes}));
  return std::string_view(buffer_.data(), read);
}

absl::Status Cursor::StepOverBadBytes(const Segment& segment) {
  ASSIGN_OR_RETURN(const std::string_view rest, Load(segment.bytes - at_.offset));
  const Survey survey = SurveyRest(at_, rest);
  const std::uint64_t step = survey.bad_bytes < rest.size() ? survey.bad_bytes : segment.bytes - at_.offset;
  // Anything else is a torn tail: a write that never got its sync, and so was never acknowledged.
  const bool damaged = survey.had_been_synced || !segment.inherited;
  skipped_ |= damaged;
  if (damaged && reader_ == Reader::kShipper) {
    const Path folder = segments_.folder() / "damaged";
    const Path copy = folder / absl::StrCat(segments_.PathOf(segment).filename().native(), "@", at_.offset);
    absl::Status kept = files_.MakeFolder(folder);
    if (kept.ok()) kept = files_.ReplaceDurably(copy, rest.substr(0, survey.bad_bytes));
    RETURN_IF_ERROR(While("cannot keep damaged bytes of the disk log aside", kept));
    logging::Error("the disk log is damaged", {{"bytes", absl::StrCat(step)}, {"kept_in", copy.native()}});
    damaged_bytes_ += step;
  }
  at_.offset += step;
  return absl::OkStatus();
}

}  // namespace oncelog::wal
