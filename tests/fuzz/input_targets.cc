#include <simdjson.h>

#include "absl/strings/str_cat.h"
#include "condition/condition.h"
#include "config/load.h"
#include "event/record.h"
#include "front/grpc_messages.h"
#include "front/gzip.h"
#include "front/proxies.h"
#include "front/routes.h"
#include "fuzz/targets.h"
#include "importer/formats.h"
#include "oncelog/v1/ingest.pb.h"
#include "strategy/event_encoder.h"
#include "strategy/feed_cursor.h"
#include "tracking/encode.h"
#include "tracking/parser.h"
#include "tracking/pixel.h"

namespace oncelog::fuzz {
namespace {

using namespace std::string_literals;

constexpr std::string_view kEvent =
    R"({"type":"track","event":"Paid","userId":7,"messageId":"m","timestamp":"2020-3-04 05:06:07.5+08:00",)"
    R"("properties":{"n":[1e21,NaN,null,true],"s":"\ud83d\u0000"},"context":{"app":{"version":"7.10.0"}}})";

void CheckRecord(const std::string& record) {
  thread_local simdjson::dom::parser strict;
  const simdjson::error_code error = strict.parse(record).error();
  // Numbers are passed on as they came, however large.
  if (error != simdjson::SUCCESS && error != simdjson::BIGINT_ERROR && error != simdjson::NUMBER_ERROR) Die(record);
  if (record.contains('\n')) Die("a record has more than one line");
}

// Whatever access takes must come out as one line of JSON for each event.
bool CheckUpload(const absl::StatusOr<const tracking::Upload*>& upload) {
  if (!upload.ok()) return false;
  std::vector<tracking::Outcome> outcomes;
  const tracking::Arrival arrival{.source = "shop",
                                  .route_type = "track",
                                  .client_ip = "::1",
                                  .from_device = true,
                                  .received_at = FromMicros(1'798'761'600'000'000)};
  const auto entries = tracking::Encode(**upload, arrival, {.event_bytes = 2 * kKiB}, outcomes);
  if (!entries.ok()) return false;
  std::size_t count = 0;
  event::Entry entry;
  for (std::string_view rest = *entries; !rest.empty(); ++count) {
    if (!event::TakeEntry(rest, entry)) Die("access wrote a broken entry");
    std::string record;
    if (entry.dead()) {
      event::AppendDeadLetter(record, entry, "");
    } else {
      event::AppendQueueRecord(record, entry);
      strategy::EncodeEvent(entry);
    }
    CheckRecord(record);
  }
  if (count != outcomes.size()) Die("an event has no outcome");
  return true;
}

tracking::Parser& Parser() { return tracking::Parser::OfThisThread(); }
bool Batch(std::string_view input) { return CheckUpload(Parser().ParseBatch(input, 8)); }
bool Event(std::string_view input) { return CheckUpload(Parser().ParseEvent(input, 8)); }
bool List(std::string_view input) { return CheckUpload(Parser().ParseList(std::array{input, kEvent}, 8)); }

// The generated class is the judge of what a request holds.
bool SendRequest(std::string_view input) {
  const grpc::Slice bytes(input.data(), input.size());
  front::SendRequestView view;
  const absl::Status status = view.Parse(grpc::ByteBuffer(&bytes, 1));
  v1::SendRequest whole;
  if (absl::IsOutOfRange(status) || !whole.ParseFromString(input)) return false;
  if (!status.ok() || view.write_key != whole.write_key() || !std::ranges::equal(view.events, whole.events())) {
    Die("the view of a request differs from the request");
  }
  return true;
}

bool Url(std::string_view input) {
  const http::Request request{.target = std::string(input)};
  if (front::FindRoute(request.Path()).kind != front::Route::Kind::kPixel) return false;
  const std::vector<http::Field> query = request.Query();
  tracking::Parameters parameters;
  for (const http::Field& field : query) parameters.emplace_back(field.name, field.value);
  const auto body = tracking::PixelBody(parameters);
  return body.ok() && Event(*body);
}

bool Forwarded(std::string_view input) {
  static const front::Proxies proxies = *front::Proxies::Parse(std::array{"10.0.0.0/8"s, "::1"s});
  bool believed = front::Proxies::Parse(std::array{std::string(input)}).ok();
  for (const char* name : {"X-Forwarded-For", "Forwarded"}) {
    const std::array headers = {http::Field{.name = name, .value = std::string(input)}};
    const std::string address = proxies.ClientAddress("10.0.0.1:5", headers);
    if (address.find_first_of("\"\\\n") != std::string::npos) Die("a client's address is not an address");
    believed |= address != "10.0.0.1";
  }
  return believed;
}

bool Gzip(std::string_view input) {
  const auto plain = front::Gunzip(input, 64 * kKiB);
  if (plain.ok() && plain->size() > 64 * kKiB) Die("gzip passed its limit");
  return plain.ok();
}

// A condition, then a line break, then the event.
bool Condition(std::string_view input) {
  const std::size_t split = input.find('\n');
  const auto condition = condition::Condition::Parse(input.substr(0, split));
  if (!condition.ok()) return false;
  condition::Subject subject;
  subject.Reset(input.substr(split + 1));
  const bool first = condition->Matches(subject);
  subject.Reset(input.substr(split + 1));
  if (condition->Matches(subject) != first) Die("a condition changed its mind");
  return true;
}

bool Configuration(std::string_view input) {
  const auto environment = [](const std::string& name) {
    return name == "KEY" ? std::optional("wk_1"s) : std::nullopt;
  };
  return config::Parse(std::string(input), "fuzz.yaml", {.environment = environment, .check_tls_files = false}).ok();
}

bool FeedCursor(std::string_view input) {
  const auto cursor = strategy::FeedCursor::Parse(input);
  if (cursor.ok() && !strategy::FeedCursor::Parse(cursor->ToText()).ok()) Die("a cursor does not read back");
  return cursor.ok();
}

// Whatever a file holds, each event must be valid JSON, or it would spoil its batch.
bool Import(const importer::Format& format, std::string_view file) {
  csv::Lines lines;
  lines.Append(file);
  lines.End();
  const auto decoder = format.make_decoder();
  bool took = false;
  while (decoder->Next(lines).value_or(nullptr) != nullptr) {
    std::string members;
    if (decoder->Write(members)) continue;
    CheckRecord(absl::StrCat("{", members, R"("z":0})"));
    took = true;
  }
  return took;
}

// A log_format, then a line break, then the log.
bool AccessLog(std::string_view input) {
  const std::size_t split = input.find('\n');
  const auto format = importer::LogFormat(input.substr(0, split), {}, [](std::string_view) {});
  return format.ok() && Import(*format, input.substr(split + 1));
}

bool Csv(std::string_view input) {
  static const importer::Options options;
  static const importer::Notify ignore = [](std::string_view) {};
  return Import(importer::CsvFormat({}, options, ignore), input);
}

}  // namespace

std::vector<Target> InputTargets() {
  const std::string event(kEvent);
  const strategy::FeedCursor cursor{.marks = {{strategy::NodeKey{1}, {.position = {.segment = 2, .offset = 3}}}}};
  return {
      {"batch",
       Batch,
       {R"({"context":{"a":1},"sentAt":"2027-01-01T00:00:00Z","batch":[)" + event + R"(,{},3],"writeKey":"k"})"}},
      {"event", Event, {event, R"({"type":"identify","anonymousId":"a","context":{"traits":{}},"source":1})"}},
      {"list", List, {event}},
      {"send_request", SendRequest, {"\x0a\x02wk\x12\x02{}\x18\x01\x12\x00"s}},
      {"url",
       Url,
       {"//v1/pixel/track/?userId=u%20&event=E&properties.a.b=c", "/v1/pixel/page?data=eyJ1c2VySWQiOiJ1In0"}},
      {"forwarded",
       Forwarded,
       {"203.0.113.7, 10.0.0.2", R"(for="[2001:db8::1]:80";proto=https, for=10.0.0.2)", "fd00::/8"}},
      {"gzip", Gzip, {"\x1f\x8b\x08\0\0\0\0\0\0\x03\xab\xae\x05\0\x43\xbf\xa6\xa3\x02\0\0\0"s}},
      {"condition",
       Condition,
       {"properties.n[*] >= 1.5 and not (event in [\"A\", 2] or properties[\"s\"] matches \"a+\")\n" + event}},
      {"configuration",
       Configuration,
       {"retention: 1h30m\naccess: {http: '[::1]:80', disk_cap: 1.5 GiB, trusted_proxies: 10.0.0.0/8}\n"
        "sources: [{name: a, write_keys: ['${KEY:-x}']}]\nflows:\n- {name: b, events: 'O *', start: 2027-01-01}\n"}},
      {"access_log",
       AccessLog,
       {"combined\n"
        R"(::1 - ann [17/May/2015:10:05:03 +0200] "GET /a?b HTTP/1.1" 200 5 "-" "\x22\xE9" more)",
        R"(log_format a escape=json '$remote_addr:$remote_port "$uri" ' "$upstream_response_time $msec";)"
        "\n"
        R"(::1:80 "/\u001F\"" 0.1, - : 0.2 1593561600.5)"}},
      {"csv",
       Csv,
       {"Title\r\nuser;event;time;n;context.a\r\nu;E;2020/7/1 2:00;1.234,5;\"a\r\n\"\"b\"\r\nv;E;1593561600;-1;"}},
      {"feed_cursor", FeedCursor, {cursor.ToText()}},
  };
}

}  // namespace oncelog::fuzz
