#include <re2/re2.h>
#include <utf8proc.h>

#include <cstdlib>
#include <memory>

#include "steps/values.h"

namespace oncelog::steps {
namespace {

using Form = config::step::Normalise::Form;

// `change` maps each code point; it may be null.
void MapUnicode(std::string& text, int options, utf8proc_custom_func change) {
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t bytes =
      utf8proc_map_custom(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &mapped,
                          static_cast<utf8proc_option_t>(options), change, nullptr);
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(mapped, std::free);
  if (bytes >= 0) text.assign(reinterpret_cast<const char*>(mapped), bytes);
}

}  // namespace

void Normalise(std::string& text, Form form) {
  static const RE2 kOuterSpace(R"(^[\s\pZ]+|[\s\pZ]+$)");
  static const RE2 kSpace(R"([\s\pZ]+)");
  switch (form) {
    case Form::kTrim:
      RE2::GlobalReplace(&text, kOuterSpace, "");
      break;
    case Form::kCollapse:
      RE2::GlobalReplace(&text, kSpace, " ");
      break;
    case Form::kLower:
      MapUnicode(text, UTF8PROC_STABLE, [](utf8proc_int32_t letter, void*) { return utf8proc_tolower(letter); });
      break;
    case Form::kUpper:
      MapUnicode(text, UTF8PROC_STABLE, [](utf8proc_int32_t letter, void*) { return utf8proc_toupper(letter); });
      break;
    case Form::kNfc:
      MapUnicode(text, UTF8PROC_STABLE | UTF8PROC_COMPOSE, nullptr);
      break;
  }
}

}  // namespace oncelog::steps
