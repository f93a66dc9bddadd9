#include "record/reader.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "absl/strings/ascii.h"

namespace oncelog::record {
namespace {

namespace json = simdjson::ondemand;

constexpr std::array<std::string_view, 4> kStamps = {"fingerprint", "source", "receivedAt", "timestamp"};

// Escapes that stand for letters are undone, so that a member is found under the name that access knew it by.
std::string_view NameOf(json::field& field) {
  const std::string_view written = field.escaped_key();
  if (!written.contains('\\')) return written;
  const std::string_view plain = field.unescaped_key(/*allow_replacement=*/true);
  return std::ranges::all_of(plain, absl::ascii_isalpha) ? plain : written;
}

Member ReadMember(json::field& field) {
  Member member{.name = NameOf(field)};
  json::value value = field.value();
  const json::json_type type = value.type();
  if (type == json::json_type::string) {
    member.json = absl::StripTrailingAsciiWhitespace(value.raw_json_token());
    member.text = value.get_string(/*allow_replacement=*/true);
  } else {
    member.json = absl::StripTrailingAsciiWhitespace(value.raw_json());
    if (type == json::json_type::number) member.text = member.json;
  }
  return member;
}

}  // namespace

struct Reader::Parser {
  std::string padded;
  json::parser parser;
};

Reader::Reader() : parser_(std::make_unique<Parser>()) {}
Reader::~Reader() = default;

std::span<const Member> Reader::Members(std::string_view json) {
  std::string& padded = parser_->padded;
  padded.assign(json).append(simdjson::SIMDJSON_PADDING, ' ');
  members_.clear();
  try {
    json::document document = parser_->parser.iterate(padded.data(), json.size(), padded.size());
    for (json::field field : document.get_object()) members_.push_back(ReadMember(field));
  } catch (const simdjson::simdjson_error&) {
    members_.clear();
  }
  return members_;
}

std::optional<event::Entry> Reader::EntryOf(std::string_view queue_record) {
  const std::span<const Member> members = Members(queue_record);
  const auto text = [members](std::string_view name) { return event::IfItFits(Find(members, name).text); };
  const auto fingerprint = event::FromHex(text("fingerprint"));
  const auto received_at = ParseRfc3339(text("receivedAt"));
  const auto timestamp = ParseRfc3339(text("timestamp"));
  body_.clear();
  for (const Member& member : members) {
    if (std::ranges::contains(kStamps, member.name)) continue;
    body_.append(body_.empty() ? "{\"" : ",\"").append(member.name).append("\":").append(member.json);
  }
  body_ += '}';
  if (!fingerprint || !received_at || !timestamp || body_.size() == 1 || body_.size() > event::kBodyBytesMax) {
    return std::nullopt;
  }
  const std::string_view type = text("type");
  if (type.empty() || type == "track") {
    name_ = text("event");
  } else {
    name_.assign("$").append(type);
  }
  return event::Entry{.fingerprint = *fingerprint,
                      .received_at = *received_at,
                      .timestamp = *timestamp,
                      .source = text("source"),
                      .name = event::IfItFits(name_),
                      .user = text("userId").empty() ? text("anonymousId") : text("userId"),
                      .message_id = text("messageId"),
                      .body = body_};
}

Member Find(std::span<const Member> members, std::string_view name) {
  const auto backwards = members | std::views::reverse;
  const auto found = std::ranges::find(backwards, name, &Member::name);
  return found == backwards.end() ? Member{} : *found;
}

}  // namespace oncelog::record
