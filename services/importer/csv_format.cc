#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/bytes.h"
#include "csv/reader.h"
#include "importer/formats.h"
#include "importer/json_text.h"
#include "tracking/repair.h"

namespace oncelog::importer {
namespace {

// Each after its length, so that no two lists give the same bytes.
void AppendCells(std::string& out, std::span<const std::string> cells) {
  for (const std::string& cell : cells) {
    AppendFixed(out, static_cast<std::uint32_t>(cell.size()));
    out += cell;
  }
}

std::vector<std::string> UserColumns(const Mapping& mapping) {
  std::vector<std::string> names = mapping.NamesOf(kUserId, UsualNames());
  std::ranges::copy(mapping.NamesOf(kAnonymousId, UsualNames()), std::back_inserter(names));
  return names;
}

const LazyRE2 kWithComma = {R"(-?(?:\d+|[1-9]\d{0,2}(?:[. \x{A0}\x{202F}]\d{3})+)(?:,\d+)?)"};
const LazyRE2 kWithPoint = {R"(-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?)"};

bool MayBeNumber(std::string_view cell) {
  return (absl::ascii_isdigit(cell.front()) || cell.front() == '-') && absl::ascii_isdigit(cell.back());
}

// Spells the numbers of one file as JSON does.
class NumberReader {
 public:
  // Where semicolons separate cells, a comma may be the decimal mark.
  NumberReader(std::string_view decimal, char separator)
      : decimal_(decimal), in_doubt_(decimal.empty() && separator == ';') {}

  bool IsAmbiguous(std::string_view cell) const {
    static const RE2 thousand(R"(-?[1-9]\d{0,2}[.,]\d{3})");
    return in_doubt_ && MayBeNumber(cell) && RE2::FullMatch(cell, thousand);
  }

  // Of a cell that Read has left as text: whether --decimal could make it a number.
  bool NeedsMark(std::string_view cell) const {
    return decimal_.empty() && MayBeNumber(cell) && cell.find_first_not_of("0123456789-.") != std::string_view::npos &&
           (RE2::FullMatch(cell, *kWithComma) || RE2::FullMatch(cell, *kWithPoint));
  }

  // Empty if `cell`, which is not empty, is no number.
  std::string Read(std::string_view cell) const {
    if (!MayBeNumber(cell)) return {};
    std::string number(cell);
    if ((decimal_ == "," || (in_doubt_ && cell.contains(','))) && RE2::FullMatch(cell, *kWithComma)) {
      std::erase_if(number, [](char c) { return !absl::ascii_isdigit(c) && c != ',' && c != '-'; });
      std::ranges::replace(number, ',', '.');
    } else if (cell.contains(',') && (decimal_ == "." || cell.contains('.')) && RE2::FullMatch(cell, *kWithPoint)) {
      std::erase(number, ',');
    }
    // With an exponent and no point it is as likely to be an id, such as 12e45678.
    const bool is_number = (number.contains('.') || number.find_first_of("eE") == std::string::npos) &&
                           tracking::JudgeScalar(number) == tracking::Scalar::kValid;
    return is_number ? number : std::string();
  }

 private:
  std::string_view decimal_;
  bool in_doubt_;
};

class CsvDecoder final : public Decoder {
 public:
  CsvDecoder(Mapping mapping, const Options& options, const Notify& notify)
      : mapping_(std::move(mapping)), options_(options), notify_(notify), reader_(UserColumns(mapping_)) {}

  absl::StatusOr<const Record*> Next(csv::Lines& lines) override {
    const absl::StatusOr<const csv::Row*> row = reader_.Next(lines);
    if (!row.ok() && reader_.header().line == 0) {
      return absl::InvalidArgumentError(absl::StrCat(row.status().message(), "\n--user names the user's column."));
    }
    ASSIGN_OR_RETURN(row_, row);
    if (row_ == nullptr) return nullptr;
    // By cells, so that a file saved again with other separators or quotes is still the same file.
    content_.clear();
    if (!numbers_) RETURN_IF_ERROR(TakeHeader());
    AppendCells(content_, row_->problem.empty() ? std::span(row_->cells) : std::span(&row_->text, 1));
    record_ = {.line = {.text = row_->text, .number = row_->line, .ended = row_->ended}, .content = content_};
    return &record_;
  }

  std::optional<Fault> Write(std::string& out) override {
    if (!row_->problem.empty()) return Fault{.detail = absl::StrCat("The row cannot be read: ", row_->problem, ".")};
    values_.assign(row_->cells.begin(), row_->cells.end());
    const Fields fields = layout_.FieldsOf(values_);
    if (std::optional<Fault> fault = mapping_.WriteFields(fields, out)) return fault;
    if (layout_.fields[kTimestamp] && fields[kTimestamp].empty()) return Fault{.detail = "Its time is empty."};
    layout_.WriteContext(values_, out);
    out += R"("properties":{)";
    for (const Layout::Slot& slot : layout_.properties) {
      if (std::optional<Fault> fault = WriteProperty(slot, out)) return fault;
    }
    CloseMember(out);
    return std::nullopt;
  }

 private:
  absl::Status TakeHeader() {
    const csv::Header& header = reader_.header();
    RETURN_IF_ERROR(mapping_.CheckAgainst(header.names));
    layout_ = Layout(mapping_, UsualNames(), header.names, /*keep_mapped=*/false);
    if (!layout_.fields[kEventName] && mapping_.event.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("no column is named event; give --event NAME or --map event=COLUMN. The columns are ",
                       Printable(absl::StrJoin(header.names, ", "))));
    }
    if (!layout_.fields[kTimestamp]) {
      notify_("no column is named timestamp, so events get the time of their import; see --map timestamp=COLUMN");
    }
    is_text_.resize(header.names.size());
    for (const std::string& name : options_.text_columns) {
      const std::optional<std::size_t> index = header.Find(name);
      if (!index) return absl::InvalidArgumentError(absl::StrCat("--text: no column is named ", Quoted(name)));
      is_text_[*index] = true;
    }
    numbers_.emplace(options_.decimal, header.separator);
    AppendCells(content_, header.names);
    return absl::OkStatus();
  }

  std::optional<Fault> WriteProperty(const Layout::Slot& slot, std::string& out) {
    const std::string_view cell = values_[slot.index];
    if (cell.empty()) return std::nullopt;
    if (!is_text_[slot.index] && numbers_->IsAmbiguous(cell)) {
      return Fault{.detail = absl::StrCat(Quoted(cell), " may be a fraction or thousands; --decimal says which.")};
    }
    const std::string typed = is_text_[slot.index] ? std::string() : Typed(cell);
    if (typed.empty()) {
      AppendTextMember(out, slot.key, cell);
      if (!is_text_[slot.index]) TellIfUnmarked(cell);
    } else {
      absl::StrAppend(&out, slot.key, typed, ",");
    }
    return std::nullopt;
  }

  void TellIfUnmarked(std::string_view cell) {
    if (told_of_marks_ || !numbers_->NeedsMark(cell)) return;
    told_of_marks_ = true;
    notify_(absl::StrCat("line ", row_->line, ": cells such as ", Quoted(cell),
                         " stay text; --decimal reads them as numbers"));
  }

  // As a JSON number or truth value; empty for text.
  std::string Typed(std::string_view cell) const {
    for (const std::string_view word : {std::string_view("true"), std::string_view("false")}) {
      if (absl::EqualsIgnoreCase(cell, word)) return std::string(word);
    }
    return numbers_->Read(cell);
  }

  const Mapping mapping_;
  const Options& options_;
  const Notify& notify_;
  csv::Reader reader_;
  const csv::Row* row_ = nullptr;
  Layout layout_;
  std::vector<bool> is_text_;
  std::optional<NumberReader> numbers_;  // Set with the header.
  bool told_of_marks_ = false;
  std::string content_;
  std::vector<std::string_view> values_;
};

}  // namespace

Format CsvFormat(Mapping mapping, const Options& options, const Notify& notify) {
  return {.make_decoder = [mapping = std::move(mapping), &options,
                           &notify] { return std::make_unique<CsvDecoder>(mapping, options, notify); },
          .advice = "It was read as CSV. --map FIELD=COLUMN says what a column holds."};
}

}  // namespace oncelog::importer
