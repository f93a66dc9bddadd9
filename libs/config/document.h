// A YAML file as a plain tree of text, and the list of what is wrong with it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace oncelog::config {

struct Node {
  enum class Kind : std::uint8_t { kNothing, kText, kList, kMap };
  Kind kind = Kind::kNothing;
  int line = 1;     // In a map, that of the key.
  std::string key;  // In a map.
  std::string text;
  bool quoted = false;  // The text is not a plain scalar, so it stands for no number or boolean.
  std::vector<Node> children;
};

// Collects a file's mistakes, so that they are reported together.
class Mistakes {
 public:
  explicit Mistakes(std::string file) : file_(std::move(file)) {}

  void Add(int line, std::string message);
  // OK, or InvalidArgument with one "FILE:LINE: message" a line, in the file's order.
  absl::Status ToStatus() const;

 private:
  std::string file_;
  std::vector<std::pair<int, std::string>> found_;
};

// Empty, with a mistake added, unless `text` is one YAML document with something in it.
std::optional<Node> ParseDocument(const std::string& text, Mistakes& mistakes);

}  // namespace oncelog::config
