#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"

namespace oncelog::condition {

struct EveryElement {};
// A member's name, an array's index, or `[*]`.
using Step = std::variant<std::string, std::size_t, EveryElement>;
using Path = std::vector<Step>;

struct Value {
  enum class Kind : std::uint8_t { kNull, kBool, kNumber, kString, kContainer };
  Kind kind = Kind::kNull;
  std::string_view text;  // A string's characters; null, a boolean or a number as written; nothing for a container.
  std::string_view json;
};

// An event that its owner has parsed already.
class Parsed {
 public:
  virtual ~Parsed() = default;
  // As Subject::Any.
  virtual bool Any(const Path& path, absl::FunctionRef<bool(Value)> test) = 0;
};

// The event that conditions are asked about. It is indexed when a field is first read, and only once. For one thread.
class Subject {
 public:
  Subject();
  Subject(Subject&&) noexcept;
  Subject& operator=(Subject&&) noexcept;
  ~Subject();

  // The bytes must stay until the next Reset. Text that is not JSON has no fields.
  void Reset(std::string_view queue_record_json);
  void Reset(Parsed& event);

  // Whether `test` holds for some value at `path`. Of two members with one name, the last counts.
  bool Any(const Path& path, absl::FunctionRef<bool(Value)> test);

  // A string's characters, or a number or boolean as written, valid until the next call. Empty for all else.
  std::optional<std::string_view> Text(const Path& path);

  // The value as it is written, valid until the next Reset. Empty if it is missing.
  std::string_view Json(const Path& path);

 private:
  struct Index;
  std::unique_ptr<Index> index_;
};

using Test = std::function<bool(Subject&)>;

}  // namespace oncelog::condition
