#include "importer/file_import.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "importer/json_text.h"

namespace oncelog::importer {
namespace {

constexpr std::size_t kRecordsPerPump = 4096;
constexpr std::size_t kUnreadableAtStartMax = 20;
constexpr std::size_t kHeadRecordsMax = 1000;
constexpr std::size_t kHeadBytesMax = 1 * kMiB;
constexpr std::size_t kDeadTextBytesMax = 32 * kKiB;
constexpr std::size_t kEscapedGrowthMax = 8;  // Six for \u0000, and room for the other members.
constexpr int kDeadLettersToldMax = 10;
constexpr std::size_t kExcerptBytes = 70;  // On each side.
constexpr Duration kWriterGoneAfter = 1min;

// The line around the fault, with a mark under it.
std::string Excerpt(std::string_view text, const Fault& fault) {
  const std::size_t at = fault.at.value_or(0);
  const std::size_t from = at - std::min(at, kExcerptBytes);
  const std::string before = (from > 0 ? "..." : "") + Printable(text.substr(from, at - from));
  const auto width = std::ranges::count_if(before, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
  return absl::StrCat("  ", before, Printable(text.substr(at, kExcerptBytes)),
                      text.size() > at + kExcerptBytes ? "...\n" : "\n",
                      fault.at ? std::string(width + 2, ' ') + "^\n" : "");
}

}  // namespace

absl::StatusOr<std::unique_ptr<FileImport>> FileImport::Open(const std::string& path, Run& run, bool check_format) {
  ASSIGN_OR_RETURN(const Format* format, run.FormatOf(path));
  absl::StatusOr<std::unique_ptr<Input>> input = Input::Open(path);
  RETURN_IF_ERROR(While(path, input.status()));
  ++run.summary.files;
  Records records(*std::move(input), *format, Position::Start(run.options.origin));
  return std::unique_ptr<FileImport>(
      new FileImport(path == "-" ? "standard input" : path, std::move(records), run, check_format));
}

FileImport::FileImport(std::string name, Records records, Run& run, bool check_format)
    : name_(std::move(name)),
      records_(std::move(records)),
      run_(run),
      checking_format_(check_format && !run.options.force) {}

absl::StatusOr<bool> FileImport::Pump() {
  const Position before = sent_;
  const absl::StatusOr<bool> more = TakeSome();
  if (sent_ != before) run_.memory.Of(first_).Advance(head_, sent_);
  RETURN_IF_ERROR(While(name_, more.status()));
  return *more;
}

absl::Status FileImport::CheckFormat() const { return held_.empty() ? absl::OkStatus() : While(name_, WrongFormat()); }

absl::Status FileImport::Finish() {
  if (input().within_gzip()) return absl::DataLossError(name_ + ": its gzip is cut short; the lines before were read");
  records_.End();
  for (bool more = true; more;) {
    ASSIGN_OR_RETURN(more, Pump());
  }
  return CheckFormat();
}

absl::StatusOr<bool> FileImport::TakeSome() {
  for (std::size_t count = 0; count < kRecordsPerPump; ++count) {
    ASSIGN_OR_RETURN(const Record* record, records_.Next());
    if (record == nullptr) return false;
    RETURN_IF_ERROR(Take(*record));
  }
  return true;
}

absl::Status FileImport::Take(const Record& record) {
  const Position& position = records_.position();
  if (position.records == 1) {
    first_ = position;
    RETURN_IF_ERROR(Resume());
  }
  if (position.records <= sent_before_ && !in_head_) return absl::OkStatus();
  const std::optional<Fault> fault = Write(record);
  if (fault && checking_format_) {
    if (held_.empty()) {
      first_mismatch_ =
          absl::StrCat("Line ", record.line.number, ": ", fault->detail, "\n", Excerpt(record.line.text, *fault));
    }
    held_.push_back(entry_);
    return held_.size() < kUnreadableAtStartMax ? absl::OkStatus() : WrongFormat();
  }
  if (fault && MayBeHalfWritten(record)) {
    run_.notify(absl::StrCat(name_, ":", record.line.number,
                             ": left for a later import: it has no line ending, and may be half written"));
    return absl::OkStatus();
  }
  checking_format_ = false;
  run_.has_read_a_record |= !fault;
  for (const Entry& held : std::exchange(held_, {})) Deliver(held);
  Deliver(entry_);
  return absl::OkStatus();
}

// Only a follower skips: a single import sends all, and so is right even for an install that has lost its data.
absl::Status FileImport::Resume() {
  if (!run_.options.follow || input().is_pipe()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Position sent, records_.Furthest(run_.memory.Of(first_).Positions()));
  sent_before_ = sent.records;
  if (sent_before_ > 0) checking_format_ = false;
  return absl::OkStatus();
}

// Fills `entry_`.
std::optional<Fault> FileImport::Write(const Record& record) {
  entry_.position = records_.position();
  entry_.content_bytes = record.content.size();
  entry_.ended = record.line.ended;
  entry_.members.clear();
  entry_.complaint.clear();
  std::optional<Fault> fault = record.line.cut ? std::nullopt : records_.decoder().Write(entry_.members);
  if (const std::size_t limit = run_.sender.members_bytes_max();
      record.line.cut || (!fault && entry_.members.size() > limit)) {
    fault = {.detail = absl::StrCat("Its event would have over ", limit, " bytes."), .reason = "too_large"};
  }
  if (fault) WriteDeadLetter(record, *fault);
  return fault;
}

void FileImport::WriteDeadLetter(const Record& record, const Fault& fault) {
  const std::size_t kept = std::min(kDeadTextBytesMax, run_.sender.members_bytes_max() / kEscapedGrowthMax);
  std::string& out = entry_.members;
  out = R"("type":"unreadable",)";
  AppendTextMember(out, R"("reason":)", fault.reason);
  AppendTextMember(out, R"("detail":)", fault.detail);
  AppendTextMember(out, R"("file":)", name_);
  absl::StrAppend(&out, R"("line":)", record.line.number, ",");
  AppendTextMember(out, R"("text":)", record.line.text.substr(0, kept));
  if (record.line.text.size() > kept) out += R"("cut":true,)";
  entry_.complaint = absl::StrCat(name_, ":", record.line.number, ": dead letter: ", fault.detail);
}

bool FileImport::MayBeHalfWritten(const Record& record) const {
  return !record.line.ended && !input().is_pipe() && !input().is_gzip() && !run_.options.follow &&
         !run_.options.force && input().Age() < kWriterGoneAfter;
}

absl::Status FileImport::WrongFormat() const {
  const std::string lines =
      held_.size() == 1 ? "its first line does" : absl::StrCat("its first ", held_.size(), " lines do");
  return absl::InvalidArgumentError(absl::StrCat(lines, " not match the format, so nothing of it was sent.\n",
                                                 first_mismatch_, records_.format().advice,
                                                 "\n--force goes on, and makes dead letters of such lines."));
}

// A line without an ending may yet grow, so the file is not known by it.
void FileImport::Deliver(const Entry& entry) {
  if (in_head_ && entry.ended) AddToHead(entry);
  if (entry.ended) sent_ = entry.position;
  if (entry.position.records > sent_before_) Send(entry);
}

void FileImport::AddToHead(const Entry& entry) {
  head_.push_back(entry.position.chain.low);
  const std::vector<std::uint64_t> sharers = run_.memory.Of(first_).Grow(head_);
  if (!sharers.empty()) {
    run_.notify(absl::StrCat(name_, " begins like an earlier file but differs after ", sharers.size(),
                             sharers.size() == 1 ? " record" : " records", "; it counts as another file"));
  }
  // These were counted when they were first sent.
  for (std::size_t i = 0; i < sharers.size(); ++i) {
    run_.sender.Add(IdOf(head_entries_[i].position, sharers[i]), head_entries_[i].members, Sender::Count::kNothing);
  }
  head_entries_.push_back(entry);
  head_bytes_ += entry.content_bytes;
  in_head_ = head_.size() < kHeadRecordsMax && head_bytes_ < kHeadBytesMax;
  if (!in_head_) head_entries_.clear();
}

void FileImport::Send(const Entry& entry) {
  const bool is_dead = !entry.complaint.empty();
  run_.sender.Add(IdOf(entry.position, 0), entry.members, is_dead ? Sender::Count::kDeadLetter : Sender::Count::kEvent);
  if (is_dead && run_.dead_letters_told < kDeadLettersToldMax) {
    ++run_.dead_letters_told;
    run_.notify(entry.complaint);
  }
}

}  // namespace oncelog::importer
