#include "event/record.h"

#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/json.h"

namespace oncelog::event {
namespace {

constexpr std::size_t kWholeEventBytesMax = kBodyBytesMax - (64 * kKiB);
constexpr std::size_t kCutEventBytes = 64 * kKiB;
constexpr std::size_t kDetailBytesMax = 4 * kKiB;

std::string_view Utf8Prefix(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && (static_cast<unsigned char>(text[bytes]) & 0xC0U) == 0x80) --bytes;
  return text.substr(0, bytes);
}

// Leaves the object open.
void AppendBodyAndStamps(std::string& out, const Entry& entry) {
  out += entry.body.substr(0, entry.body.size() - 1);
  out += R"(,"fingerprint":")";
  AppendHex(out, entry.fingerprint);
  out += R"(","source":)";
  AppendJsonString(out, entry.source);
  out += R"(,"receivedAt":")";
  AppendTime(out, entry.received_at);
  out += '"';
}

}  // namespace

void AppendQueueRecord(std::string& out, const Entry& entry) {
  AppendBodyAndStamps(out, entry);
  out += R"(,"timestamp":")";
  AppendTime(out, entry.timestamp);
  out += R"("})";
}

std::string DeadLetterBody(std::string_view reason, std::string_view detail, std::string_view event_json) {
  std::string body = absl::StrCat(R"({"reason":)", JsonString(reason), R"(,"detail":)",
                                  JsonString(Utf8Prefix(detail, kDetailBytesMax)), R"(,"event":)");
  if (event_json.size() <= kWholeEventBytesMax) {
    absl::StrAppend(&body, event_json, "}");
  } else {
    absl::StrAppend(&body, JsonString(Utf8Prefix(event_json, kCutEventBytes)), R"(,"cut":true})");
  }
  return body;
}

void Reject(Entry& entry, RejectedBy stage, std::string_view reason, std::string_view detail, std::string& buffer) {
  std::string record;
  AppendQueueRecord(record, entry);
  buffer = DeadLetterBody(reason, detail, record);
  entry.body = buffer;
  entry.rejected_by = stage;
}

std::string_view StageName(RejectedBy stage) {
  static constexpr std::array<std::string_view, 6> kNames = {"", "access", "flow", "filter", "join", "webhook"};
  return kNames[std::to_underlying(stage)];
}

void AppendDeadLetter(std::string& out, const Entry& entry, std::string_view flow) {
  AppendBodyAndStamps(out, entry);
  absl::StrAppend(&out, R"(,"stage":")", StageName(entry.rejected_by), R"(","flow":)",
                  flow.empty() ? "null" : JsonString(flow));
  if (entry.attempt > 0) absl::StrAppend(&out, R"(,"attempt":)", entry.attempt);
  out += '}';
}

}  // namespace oncelog::event
