#include "condition/subject.h"

#include <simdjson.h>

#include <span>

#include "absl/strings/ascii.h"

namespace oncelog::condition {
namespace {

// On-Demand leaves numbers as text, so one that fits no machine type harms no other field.
namespace json = simdjson::ondemand;

using Steps = std::span<const Step>;
using ValueTest = absl::FunctionRef<bool(Value)>;

Value Read(json::value value) {
  const std::string_view token = absl::StripTrailingAsciiWhitespace(value.raw_json_token());
  const auto scalar = [token](Value::Kind kind) { return Value{.kind = kind, .text = token, .json = token}; };
  switch (value.type()) {
    case json::json_type::string:
      return {.kind = Value::Kind::kString, .text = value.get_string(/*allow_replacement=*/true), .json = token};
    case json::json_type::number:
      return scalar(Value::Kind::kNumber);
    case json::json_type::boolean:
      return scalar(Value::Kind::kBool);
    case json::json_type::null:
      return scalar(Value::Kind::kNull);
    default:
      return {.kind = Value::Kind::kContainer, .json = absl::StripTrailingAsciiWhitespace(value.raw_json())};
  }
}

bool Descend(json::value value, Steps steps, ValueTest test);

bool IsNamed(json::field& field, std::string_view name) {
  const std::string_view written = field.escaped_key();
  return (written.contains('\\') ? field.unescaped_key(/*allow_replacement=*/true).value() : written) == name;
}

bool DescendObject(json::object object, Steps steps, ValueTest test) {
  const auto& name = std::get<std::string>(steps.front());
  bool holds = false;
  for (json::field field : object) {
    if (IsNamed(field, name)) holds = Descend(field.value(), steps.subspan(1), test);
  }
  return holds;
}

bool DescendArray(json::array array, Steps steps, ValueTest test) {
  const std::size_t* wanted = std::get_if<std::size_t>(&steps.front());
  bool holds = false;
  for (std::size_t index = 0; json::value element : array) {
    if (!holds && (wanted == nullptr || *wanted == index)) holds = Descend(element, steps.subspan(1), test);
    ++index;
  }
  return holds;
}

bool Descend(json::value value, Steps steps, ValueTest test) {
  if (steps.empty()) return test(Read(value));
  if (std::holds_alternative<std::string>(steps.front())) {
    return value.type() == json::json_type::object && DescendObject(value.get_object(), steps, test);
  }
  return value.type() == json::json_type::array && DescendArray(value.get_array(), steps, test);
}

}  // namespace

struct Subject::Index {
  enum class State : std::uint8_t { kUnread, kReady, kBroken };

  void Build() {
    padded.assign(record).append(simdjson::SIMDJSON_PADDING, ' ');
    state = parser.iterate(padded.data(), record.size(), padded.size()).get(document) ? State::kBroken : State::kReady;
  }

  Parsed* parsed = nullptr;
  std::string_view record;
  State state = State::kBroken;
  std::string padded;
  json::parser parser;
  json::document document;
};

Subject::Subject() : index_(std::make_unique<Index>()) {}
Subject::Subject(Subject&&) noexcept = default;
Subject& Subject::operator=(Subject&&) noexcept = default;
Subject::~Subject() = default;

void Subject::Reset(std::string_view queue_record_json) {
  index_->parsed = nullptr;
  index_->record = queue_record_json;
  index_->state = Index::State::kUnread;
}

void Subject::Reset(Parsed& event) { index_->parsed = &event; }

bool Subject::Any(const Path& path, ValueTest test) {
  if (index_->parsed != nullptr) return index_->parsed->Any(path, test);
  if (index_->state == Index::State::kUnread) index_->Build();
  if (index_->state == Index::State::kBroken) return false;
  try {
    index_->document.rewind();
    return Descend(index_->document.get_value(), path, test);
  } catch (const simdjson::simdjson_error&) {
    index_->state = Index::State::kBroken;
    return false;
  }
}

std::string_view Subject::Json(const Path& path) {
  std::string_view written;
  const bool found = Any(path, [&written](Value value) {
    written = value.json;
    return true;
  });
  return found ? written : std::string_view();
}

std::optional<std::string_view> Subject::Text(const Path& path) {
  std::string_view text;
  const bool found = Any(path, [&text](Value value) {
    text = value.text;
    return value.kind != Value::Kind::kNull && value.kind != Value::Kind::kContainer;
  });
  return found ? std::optional(text) : std::nullopt;
}

}  // namespace oncelog::condition
