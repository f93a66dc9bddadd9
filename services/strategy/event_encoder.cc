#include "strategy/event_encoder.h"

#include <google/protobuf/io/coded_stream.h>
#include <simdjson.h>

#include <bit>

#include "oncelog/v1/strategy.pb.h"

namespace oncelog::strategy {
namespace {

namespace json = simdjson::ondemand;
using v1::Event;
using v1::Value;

// Protobuf readers refuse over 100 levels, and each level of JSON takes three.
constexpr int kDepthMax = 24;

// Writes fields straight from the JSON: building a message would allocate for each member of each map.
class Wire {
 public:
  std::string_view bytes() const { return {buffer_.data(), size_}; }
  void Clear() { size_ = 0; }

  void Integer(int field, std::uint64_t value) {
    Tag(field, kVarint);
    Varint(value);
  }
  void Double(int field, double value) {
    Tag(field, kFixed64);
    Raw(BytesOf(std::bit_cast<std::uint64_t>(value)));
  }
  void Text(int field, std::string_view text) {
    Tag(field, kDelimited);
    Varint(text.size());
    Raw(text);
  }
  void Message(int field, const std::invocable auto& write) {
    Tag(field, kDelimited);
    Varint(0);
    const std::size_t start = size_;
    write();
    const std::size_t length = size_ - start;
    if (const std::size_t more = Stream::VarintSize64(length) - 1; more > 0) {
      MakeRoom(more);
      std::memmove(At(start + more), At(start), length);
      size_ += more;
    }
    std::ignore = Stream::WriteVarint64ToArray(length, At(start - 1));
  }

 private:
  using Stream = google::protobuf::io::CodedOutputStream;
  enum Type : std::uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2 };
  static constexpr std::size_t kVarintBytesMax = 10;

  std::uint8_t* At(std::size_t offset) { return reinterpret_cast<std::uint8_t*>(buffer_.data()) + offset; }
  void MakeRoom(std::size_t bytes) {
    if (size_ + bytes > buffer_.size()) buffer_.resize(2 * (size_ + bytes));
  }
  void Tag(int field, Type type) { Varint((static_cast<std::uint64_t>(field) << 3U) | type); }
  void Varint(std::uint64_t value) {
    MakeRoom(kVarintBytesMax);
    size_ = Stream::WriteVarint64ToArray(value, At(size_)) - At(0);
  }
  void Raw(std::string_view text) {
    MakeRoom(text.size());
    size_ += text.copy(buffer_.data() + size_, text.size());
  }

  std::string buffer_;
  std::size_t size_ = 0;
};

// The field of a member that is an id or a map of its own; 0 for any other.
int TextField(std::string_view name) {
  if (name == "type") return Event::kTypeFieldNumber;
  if (name == "userId") return Event::kUserIdFieldNumber;
  return name == "anonymousId" ? Event::kAnonymousIdFieldNumber : 0;
}
int MapField(std::string_view name) {
  if (name == "properties") return Event::kPropertiesFieldNumber;
  if (name == "context") return Event::kContextFieldNumber;
  return name == "traits" ? Event::kTraitsFieldNumber : 0;
}

class Encoder {
 public:
  std::string Encode(const event::Entry& entry) {
    wire_.Clear();
    WriteHeader(entry);
    const std::size_t header_bytes = wire_.bytes().size();
    body_.assign(entry.body).append(simdjson::SIMDJSON_PADDING, ' ');
    try {
      json::document document = parser_.iterate(body_.data(), entry.body.size(), body_.size());
      for (json::field field : document.get_object()) WriteMember(entry, field);
    } catch (const simdjson::simdjson_error&) {
      // Access has checked the JSON. Should the two ever disagree, the event still goes out, with its header.
      return std::string(wire_.bytes().substr(0, header_bytes));
    }
    return std::string(wire_.bytes());
  }

 private:
  void WriteHeader(const event::Entry& entry) {
    hex_.clear();
    event::AppendHex(hex_, entry.fingerprint);
    wire_.Text(Event::kFingerprintFieldNumber, hex_);
    wire_.Text(Event::kSourceFieldNumber, entry.source);
    wire_.Text(Event::kNameFieldNumber, entry.name);
    wire_.Text(Event::kMessageIdFieldNumber, entry.message_id);
    wire_.Text(Event::kUserFieldNumber, entry.user);
    WriteTime(Event::kTimestampFieldNumber, entry.timestamp);
    WriteTime(Event::kReceivedAtFieldNumber, entry.received_at);
  }

  void WriteTime(int field, WallTime time) {
    using google::protobuf::Timestamp;
    // A Timestamp before the year 1 would make a client's JSON printer fail on the whole response.
    time = std::max<WallTime>(time, std::chrono::sys_days(std::chrono::year(1) / 1 / 1));
    const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
    wire_.Message(field, [&] {
      wire_.Integer(Timestamp::kSecondsFieldNumber, seconds.time_since_epoch().count());
      wire_.Integer(Timestamp::kNanosFieldNumber, std::chrono::nanoseconds(time - seconds).count());
    });
  }

  void WriteMember(const event::Entry& entry, json::field& field) {
    const std::string_view name = NameOf(field);
    json::value& value = field.value();
    const json::json_type type = value.type();
    if ((name == "messageId" && !entry.message_id.empty()) || (name == "event" && entry.name == TextOf(value))) return;
    if (const int number = TextField(name); number != 0 && type == json::json_type::string) {
      wire_.Text(number, value.get_string(true));
    } else if (number != 0 && type == json::json_type::number) {
      wire_.Text(number, value.raw_json_token());
    } else if (const int map = MapField(name); map != 0 && type == json::json_type::object) {
      for (json::field member : value.get_object()) WriteMapEntry(map, NameOf(member), member, 1);
    } else {
      WriteMapEntry(Event::kOtherFieldNumber, name, field, 1);
    }
  }

  static std::string_view NameOf(json::field& field) {
    const std::string_view escaped = field.escaped_key();
    return escaped.contains('\\') ? field.unescaped_key(true).value() : escaped;
  }

  // A string's spelling, without using the value up.
  static std::string_view TextOf(json::value& value) {
    const std::string_view token = value.raw_json_token();
    return token.starts_with('"') ? token.substr(1, token.size() - 2) : token;
  }

  void WriteMapEntry(int map, std::string_view name, json::field& field, int depth) {
    wire_.Message(map, [&] {
      wire_.Text(1, name);
      wire_.Message(2, [&] { WriteValue(field.value(), depth); });
    });
  }

  void WriteValue(json::value& value, int depth) {
    const json::json_type type = value.type();
    if (type == json::json_type::string) {
      wire_.Text(Value::kStringValueFieldNumber, value.get_string(true));
    } else if (type == json::json_type::number) {
      WriteNumber(value);
    } else if (type == json::json_type::boolean) {
      wire_.Integer(Value::kBoolValueFieldNumber, value.get_bool().value() ? 1 : 0);
    } else if (type != json::json_type::null && depth > kDepthMax) {
      wire_.Text(Value::kJsonValueFieldNumber, value.raw_json());
    } else if (type == json::json_type::array) {
      wire_.Message(Value::kListValueFieldNumber, [&] {
        for (json::value element : value.get_array()) {
          wire_.Message(Value::List::kValuesFieldNumber, [&] { WriteValue(element, depth + 1); });
        }
      });
    } else if (type == json::json_type::object) {
      wire_.Message(Value::kObjectValueFieldNumber, [&] {
        for (json::field member : value.get_object()) {
          WriteMapEntry(Value::Object::kFieldsFieldNumber, NameOf(member), member, depth + 1);
        }
      });
    }
  }

  void WriteNumber(json::value& value) {
    const std::string_view token = value.raw_json_token();
    json::number number;
    if (value.get_number().get(number)) {
      wire_.Text(Value::kJsonValueFieldNumber, token);
    } else if (number.is_int64()) {
      wire_.Integer(Value::kIntValueFieldNumber, number.get_int64());
    } else if (number.is_uint64()) {
      wire_.Integer(Value::kUintValueFieldNumber, number.get_uint64());
    } else {
      wire_.Double(Value::kDoubleValueFieldNumber, number.get_double());
    }
  }

  Wire wire_;
  json::parser parser_;
  std::string body_;
  std::string hex_;
};

}  // namespace

std::string EncodeEvent(const event::Entry& entry) {
  thread_local Encoder encoder;
  return encoder.Encode(entry);
}

}  // namespace oncelog::strategy
