#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace oncelog::csv {

constexpr std::size_t kLineBytesMax = 4 * kMiB;

struct Line {
  std::string_view text;     // Without its ending. Need not be valid UTF-8.
  std::uint64_t number = 0;  // From 1.
  bool ended = true;         // False for a last line that has no ending.
  bool cut = false;          // It is longer than kLineBytesMax, and `text` is its start.
};

// Cuts a text file into lines as its bytes arrive; how they are portioned makes no difference. The file is UTF-8, or
// UTF-16 with a byte-order mark. Lines end with LF or CRLF, or with CR if the first one does.
class Lines {
 public:
  void Append(std::string_view bytes);
  // No more bytes will come.
  void End();
  bool ended() const { return ended_; }

  // Nothing if more bytes are needed, or all lines are out. The text is valid until the next call of Append or End.
  std::optional<Line> Next();

 private:
  enum class Encoding : std::uint8_t { kUnknown, kUtf8, kUtf16Little, kUtf16Big };

  void Decode();
  void DecodeUtf16();
  bool ChooseEnding();

  Encoding encoding_ = Encoding::kUnknown;
  std::string undecoded_;
  std::string text_;
  std::size_t start_ = 0;     // Of the next line in `text_`.
  std::size_t searched_ = 0;  // This many of its bytes hold no ending.
  char ending_ = 0;
  std::uint64_t number_ = 0;
  bool ended_ = false;
};

}  // namespace oncelog::csv
