#include "tracking/parser.h"

#include <simdjson.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "base/json.h"
#include "tracking/repair.h"

namespace oncelog::tracking {
namespace {

namespace json = simdjson::ondemand;

constexpr std::size_t kArenaBytes = 1 * kMiB;
// After a larger request, the memory that it needed is given back.
constexpr std::size_t kKeptBytesMax = 1 * kMiB;

// Leaves the walk, which is deeply nested and otherwise fails only through simdjson's exceptions.
struct Refusal : std::exception {
  explicit Refusal(absl::Status why) : status(std::move(why)) {}
  absl::Status status;
};

std::string_view TrimEnd(const char* begin, const char* end) {
  while (end > begin && (end[-1] == ' ' || end[-1] == '\n' || end[-1] == '\t' || end[-1] == '\r')) --end;
  return {begin, end};
}

[[gnu::always_inline]] inline std::string_view Token(json::value& value) {
  const std::string_view token = value.raw_json_token();
  return TrimEnd(token.data(), token.data() + token.size());
}

// A copy with `spare` zero bytes after it.
std::span<char> Copy(std::string_view text, std::pmr::memory_resource& arena, std::size_t spare = 0) {
  auto* copy = static_cast<char*>(arena.allocate(text.size() + spare, 1));
  std::fill_n(std::ranges::copy(text, copy).out, spare, '\0');
  return {copy, text.size()};
}

// What the walk over one value found.
struct Scan {
  std::string_view text;
  std::size_t compact_bytes = 0;  // Its length without white space.
  bool non_finite = false;
  Flaw flaw = Flaw::kNone;

  void Include(const Scan& part, std::size_t punctuation_bytes) {
    compact_bytes += part.compact_bytes + punctuation_bytes;
    non_finite |= part.non_finite;
    flaw = std::max(flaw, part.flaw);
  }
};

// simdjson's On-Demand interface checks only what is visited, so the walk visits everything. The steps that run for
// each value are forced inline, which keeps their results in registers.
class OnDemandParser final : public Parser {
 public:
  absl::StatusOr<const Upload*> ParseEvent(std::string_view body, int nesting) override {
    Reset(nesting);
    RETURN_IF_ERROR(Parse(body, [this](json::object root) { AddEvent(ReadObject(root), text_.size()); }));
    return WithWriteKeyOf(upload_.events.front());
  }

  absl::StatusOr<const Upload*> ParseBatch(std::string_view body, int nesting) override {
    Reset(nesting);
    RETURN_IF_ERROR(Parse(body, [this](json::object root) { ReadEnvelope(root); }));
    return WithWriteKeyOf(upload_.envelope);
  }

  absl::StatusOr<const Upload*> ParseList(std::span<const std::string_view> events, int nesting) override {
    Reset(nesting);
    if (events.size() > kEventsPerRequestMax) return TooManyEvents();
    for (const std::string_view event : events) {
      Message message;
      if (!Parse(event, [&](json::object root) { message = ReadObject(root); }).ok()) {
        const Flaw flaw = text_.starts_with('{') ? Flaw::kInvalidJson : Flaw::kNotObject;
        message = {.other_json = Keep(JsonString(RepairCharacters(event))), .flaw = flaw};
      }
      AddEvent(message, event.size());
    }
    return &upload_;
  }

 private:
  void Reset(int nesting) {
    if (std::exchange(loaded_bytes_, 0) > kKeptBytesMax) {
      upload_ = {};
      parser_ = json::parser();
      std::string().swap(scratch_);
    }
    nesting_ = nesting;
    arena_.release();
    upload_.arena = &arena_;
    upload_.has_escapes = false;
    upload_.envelope = {};
    upload_.write_key = {};
    upload_.events.clear();
    upload_.members.clear();
    upload_.nested.clear();
  }

  const Upload* WithWriteKeyOf(const Message& message) {
    upload_.write_key = upload_.Text(Index(message.members.In(upload_.members)).Value(Key::kWriteKey));
    return &upload_;
  }

  std::string_view Keep(std::string_view text) { return std::string_view(Copy(text, arena_)); }

  simdjson::error_code Load(std::string_view body) {
    loaded_bytes_ += body.size();
    const std::span<char> copy = Copy(body, arena_, simdjson::SIMDJSON_PADDING);
    invalid_escapes_ = {};
    non_finite_.clear();
    has_escapes_ = body.contains('\\');
    upload_.has_escapes |= has_escapes_;
    if (has_escapes_) RepairEscapes(copy, invalid_escapes_);
    text_ = std::string_view(copy);
    return parser_.iterate(text_.data(), text_.size(), text_.size() + simdjson::SIMDJSON_PADDING).get(document_);
  }

  absl::Status Parse(std::string_view body, const std::invocable<json::object> auto& read) {
    if (!body.starts_with('{')) absl::ConsumePrefix(&body, "\uFEFF");
    body = absl::StripAsciiWhitespace(body);
    simdjson::error_code error = Load(body);
    if (error == simdjson::UTF8_ERROR || error == simdjson::UNESCAPED_CHARS) error = Load(RepairCharacters(body));
    if (!text_.starts_with('{')) return absl::InvalidArgumentError("The body is not a JSON object.");
    try {
      if (error) throw simdjson::simdjson_error(error);
      read(document_.get_object());
      if (!document_.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
      return absl::OkStatus();
    } catch (const simdjson::simdjson_error& invalid) {
      return absl::InvalidArgumentError(absl::StrCat("The body is not valid JSON: ", invalid.what()));
    } catch (const Refusal& refusal) {
      return refusal.status;
    }
  }

  void ReadEnvelope(json::object root) {
    std::vector<Member> members;
    bool has_batch = false;
    for (json::field field : root) {
      if (KeyOf(Unescape(field.escaped_key(), arena_)) == Key::kBatch && Token(field.value()) == "[") {
        has_batch = true;
        for (json::value event : field.value().get_array()) ReadBatched(event);
      } else {
        ReadMember(field, upload_.envelope, members.emplace_back());
      }
    }
    if (!has_batch) throw Refusal(absl::InvalidArgumentError("The body has no array named batch."));
    if (upload_.envelope.flaw != Flaw::kNone) {
      throw Refusal(absl::InvalidArgumentError("A member beside batch is not valid JSON, or is nested too deeply."));
    }
    upload_.envelope.members = {Count(upload_.members), Count(members)};
    upload_.members.insert(upload_.members.end(), members.begin(), members.end());
  }

  void ReadBatched(json::value& event) {
    if (upload_.events.size() == kEventsPerRequestMax) throw Refusal(TooManyEvents());
    const std::string_view token = Token(event);
    if (token == "{") {
      const Message message = ReadObject(event.get_object());
      AddEvent(message, TextFrom(token).size());
    } else {
      Scan scan = Walk(event, 1);
      CheckEscapes(scan.text, scan);
      AddEvent({.other_json = Keep(Mended(scan)), .flaw = Flaw::kNotObject}, scan.text.size());
    }
  }

  void AddEvent(const Message& message, std::size_t sent_bytes) {
    upload_.events.emplace_back(message).sent_bytes = sent_bytes;
  }

  static std::uint32_t Count(const std::vector<Member>& members) { return static_cast<std::uint32_t>(members.size()); }

  Message ReadObject(json::object object) {
    Message message{.members = {.first = Count(upload_.members)}};
    for (json::field field : object) ReadMember(field, message, upload_.members.emplace_back());
    message.members.count = Count(upload_.members) - message.members.first;
    return message;
  }

  [[gnu::always_inline]] void ReadMember(json::field& field, Message& owner, Member& member) {
    const std::string_view key = field.escaped_key();
    Name(member, key);
    const bool is_merged = member.key == Key::kContext || member.key == Key::kIntegrations;
    const std::uint32_t first = Count(upload_.nested);
    Scan scan = Walk(field.value(), 2, /*list_members=*/is_merged);
    if (is_merged) {
      Range& nested = member.key == Key::kContext ? owner.context : owner.integrations;
      nested = Range{.first = first, .count = Count(upload_.nested) - first};
    }
    Spell(member, key, scan);
    owner.flaw = std::max(owner.flaw, scan.flaw);
  }

  Member& Name(Member& member, std::string_view key) {
    const std::string_view name = has_escapes_ ? Unescape(key, arena_) : key;
    member.name = name;
    member.key = KeyOf(name);
    return member;
  }

  // Sets the member's text: the client's own bytes where they are compact and valid, as they nearly always are.
  [[gnu::always_inline]] void Spell(Member& member, std::string_view key, Scan& scan) {
    const std::string_view sent(key.data() - 1, scan.text.data() + scan.text.size());
    if (!invalid_escapes_.empty()) CheckEscapes(sent, scan);
    member.value_at = key.size() + 3;
    member.json = sent;
    if (scan.flaw != Flaw::kNone || scan.non_finite || sent.size() != member.value_at + scan.compact_bytes) {
      Respell(member, sent.substr(0, key.size() + 2), scan);
    }
  }

  void Respell(Member& member, std::string_view quoted_key, const Scan& scan) {
    spelling_.clear();
    if (scan.flaw == Flaw::kNone) {
      spelling_ += quoted_key;
    } else {
      AppendJsonString(spelling_, member.name);
    }
    spelling_ += ':';
    member.value_at = spelling_.size();
    spelling_ += Mended(scan);
    member.json = Keep(spelling_);
  }

  void CheckEscapes(std::string_view text, Scan& scan) const {
    const auto next = std::ranges::lower_bound(invalid_escapes_, text.data());
    if (next != invalid_escapes_.end() && *next < text.data() + text.size()) scan.flaw = Flaw::kInvalidJson;
  }

  // The value as compact, valid JSON. Valid until the next call.
  std::string_view Mended(const Scan& scan) {
    if (scan.flaw != Flaw::kNone) {
      upload_.has_escapes = true;
      return scratch_ = JsonString(scan.text);
    }
    if (!scan.non_finite && scan.text.size() == scan.compact_bytes) return scan.text;
    const std::string finite = scan.non_finite ? WithNulls(scan.text) : std::string();
    const std::string_view loose = scan.non_finite ? finite : scan.text;
    scratch_.resize(std::max(scratch_.size(), loose.size() + simdjson::SIMDJSON_PADDING));
    std::size_t bytes = 0;
    if (simdjson::minify(loose.data(), loose.size(), scratch_.data(), bytes)) Die("valid JSON cannot be minified");
    return {scratch_.data(), bytes};
  }

  std::string WithNulls(std::string_view text) const {
    std::string finite;
    const char* from = text.data();
    const char* end = from + text.size();
    auto token = std::ranges::lower_bound(non_finite_, from, {}, &std::string_view::data);
    for (; token != non_finite_.end() && token->data() < end; ++token) {
      finite.append(from, token->data()).append("null");
      from = token->data() + token->size();
    }
    return finite.append(from, end);
  }

  // The text of the object or array that began with `token` and has just been read.
  std::string_view TextFrom(std::string_view token) { return TrimEnd(token.data(), document_.current_location()); }

  [[gnu::always_inline]] Scan Walk(json::value& value, int depth, bool list_members = false) {
    const std::string_view token = Token(value);
    switch (token.empty() ? ',' : token.front()) {
      case '"':
        std::ignore = value.get_raw_json_string().value();  // Unread, a string before a colon would pass for a name.
        return {.text = token, .compact_bytes = token.size()};
      case '{':
      case '[':
        return WalkContainer(value, token, depth, list_members);
      case ',':
      case ':':
      case '}':
      case ']':
        throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
      default:
        return WalkScalar(token);
    }
  }

  Scan WalkScalar(std::string_view token) {
    const Scalar scalar = JudgeScalar(token);
    if (scalar == Scalar::kNonFinite) non_finite_.push_back(token);
    return {.text = token,
            .compact_bytes = token.size(),
            .non_finite = scalar == Scalar::kNonFinite,
            .flaw = scalar == Scalar::kInvalid ? Flaw::kInvalidJson : Flaw::kNone};
  }

  Scan WalkContainer(json::value& value, std::string_view token, int depth, bool list_members) {
    Scan scan{.compact_bytes = 1};  // The opening bracket. Each part brings a comma or the closing one.
    if (depth > nesting_) {
      std::ignore = value.raw_json().value();
      scan.flaw = Flaw::kTooDeep;
    } else if (token.front() == '[') {
      for (json::value element : value.get_array()) scan.Include(Walk(element, depth + 1), 1);
    } else {
      for (json::field field : value.get_object()) {
        const std::string_view key = field.escaped_key();
        Scan part = Walk(field.value(), depth + 1);
        if (list_members) Spell(Name(upload_.nested.emplace_back(), key), key, part);
        scan.Include(part, key.size() + 4);
      }
    }
    scan.compact_bytes = std::max<std::size_t>(scan.compact_bytes, 2);
    scan.text = TextFrom(token);
    return scan;
  }

  std::vector<std::byte> arena_start_ = std::vector<std::byte>(kArenaBytes);
  std::pmr::monotonic_buffer_resource arena_{arena_start_.data(), arena_start_.size()};
  Upload upload_;
  int nesting_ = 0;
  std::size_t loaded_bytes_ = 0;
  json::parser parser_;
  json::document document_;
  std::string_view text_;  // Of the document.
  bool has_escapes_ = false;
  std::vector<const char*> invalid_escapes_;  // In order.
  std::vector<std::string_view> non_finite_;  // In order.
  std::string spelling_;
  std::string scratch_;
};

std::string_view UnescapeSlowly(std::string_view escaped, std::pmr::memory_resource& arena) {
  thread_local json::parser parser;
  thread_local std::string quoted;
  quoted.assign(1, '"').append(escaped).append(1, '"').append(simdjson::SIMDJSON_PADDING, ' ');
  json::document document;
  std::string_view text;
  // An invalid escape makes its event a dead letter, for which the spelling will do.
  if (parser.iterate(quoted.data(), escaped.size() + 2, quoted.size()).get(document) || document.get_string().get(text))
    return escaped;
  return std::string_view(Copy(text, arena));
}

}  // namespace

absl::Status TooManyEvents() {
  return absl::OutOfRangeError(absl::StrCat("The request holds more than ", kEventsPerRequestMax, " events."));
}

Parser& Parser::OfThisThread() {
  thread_local OnDemandParser parser;
  return parser;
}

std::string_view Unescape(std::string_view escaped, std::pmr::memory_resource& arena) {
  return escaped.contains('\\') ? UnescapeSlowly(escaped, arena) : escaped;
}

}  // namespace oncelog::tracking
