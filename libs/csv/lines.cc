#include "csv/lines.h"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <utility>

#include "absl/strings/strip.h"

namespace oncelog::csv {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

}  // namespace

void Lines::Append(std::string_view bytes) {
  text_.erase(0, std::exchange(start_, 0));
  if (encoding_ == Encoding::kUtf8) {
    text_ += bytes;
  } else {
    undecoded_ += bytes;
    Decode();
  }
}

void Lines::End() {
  ended_ = true;
  Decode();
}

void Lines::Decode() {
  if (encoding_ == Encoding::kUnknown) {
    if (undecoded_.size() < 2 && !ended_) return;
    encoding_ = Encoding::kUtf8;
    if (undecoded_.starts_with("\xFF\xFE")) encoding_ = Encoding::kUtf16Little;
    if (undecoded_.starts_with("\xFE\xFF")) encoding_ = Encoding::kUtf16Big;
  }
  if (encoding_ == Encoding::kUtf8) {
    text_ += std::exchange(undecoded_, {});
  } else {
    DecodeUtf16();
  }
}

void Lines::DecodeUtf16() {
  std::u16string units;
  std::string_view rest = undecoded_;
  for (char16_t unit = 0; TakeFixed(rest, unit);)
    units += encoding_ == Encoding::kUtf16Big ? std::byteswap(unit) : unit;
  // Half a pair waits for the other.
  if (!units.empty() && boost::locale::utf::utf_traits<char16_t>::is_first_surrogate(units.back())) units.pop_back();
  undecoded_.erase(0, units.size() * sizeof(char16_t));
  text_ += boost::locale::conv::utf_to_utf<char>(units);
}

bool Lines::ChooseEnding() {
  const std::size_t first = text_.find_first_of("\r\n");
  const std::size_t after = text_.find_first_not_of('\r', first);
  if (after == std::string::npos && !ended_ && text_.size() <= kLineBytesMax) return false;
  const bool lone_return = first != std::string::npos && (after == std::string::npos || text_[after] != '\n');
  ending_ = lone_return ? '\r' : '\n';
  return true;
}

std::optional<Line> Lines::Next() {
  if (ending_ == 0 && !ChooseEnding()) return std::nullopt;
  const std::string_view rest = std::string_view(text_).substr(start_);
  const std::size_t end = rest.find(ending_, searched_);
  const bool has_ending = end != std::string_view::npos;
  if (!has_ending && (!ended_ || rest.empty())) {
    searched_ = std::min(rest.size(), kLineBytesMax + 1);
    text_.resize(start_ + searched_);
    return std::nullopt;
  }
  const std::string_view whole = rest.substr(0, end);
  start_ += whole.size() + (has_ending ? 1 : 0);
  searched_ = 0;
  Line line{.text = whole.substr(0, kLineBytesMax),
            .number = ++number_,
            .ended = has_ending,
            .cut = whole.size() > kLineBytesMax};
  // On any line, since files get joined.
  absl::ConsumePrefix(&line.text, kUtf8Mark);
  while (line.text.ends_with('\r')) line.text.remove_suffix(1);
  return line;
}

}  // namespace oncelog::csv
