#pragma once

#include <string>
#include <string_view>

#include "base/status.h"
#include "condition/subject.h"

namespace oncelog::condition {

struct Literal {
  Value::Kind kind = Value::Kind::kNull;
  std::string text;
};

// Takes the words of a condition from its front, passing over the spaces between them.
class Scanner {
 public:
  explicit Scanner(std::string_view text);

  bool at_end() const { return rest_.empty(); }
  // Takes `token` if it comes next, and not as the start of a longer word.
  bool Take(std::string_view token);
  absl::Status Expect(std::string_view token);
  absl::StatusOr<std::string> TakeString();
  absl::StatusOr<Literal> TakeLiteral();
  absl::StatusOr<Path> TakePath();

  // An error at the next word.
  absl::Status Error(std::string_view problem) const;
  absl::Status Expected(std::string_view what) const;

 private:
  bool at_string() const { return rest_.starts_with('"') || rest_.starts_with('\''); }
  std::string_view NextWord() const;
  void Advance(std::size_t bytes);
  absl::StatusOr<Step> TakeName();
  absl::StatusOr<Step> TakeSubscript();

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace oncelog::condition
