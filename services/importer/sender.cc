#include "importer/sender.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "importer/json_text.h"

namespace oncelog::importer {
namespace {

constexpr std::string_view kBatchStart = R"({"context":{"historical":true},"batch":[)";
// For the batch's start and end, and one event's id.
constexpr std::size_t kWrappingBytes = 128;
// Below the mebibyte that proxies allow by default.
constexpr std::size_t kBatchBytes = 960 * kKiB;
// Where each answer waits for a Kafka commit, only large batches are quick.
constexpr std::size_t kSlowAckBatchBytes = 8 * kMiB;

}  // namespace

Sender::Sender(post::Poster::Options destination, const config::Access& access, bool patient, Notify notify,
               Summary& summary)
    : url_(destination.url),
      poster_(std::move(destination)),
      batch_bytes_(std::min<std::size_t>(access.ack == config::Ack::kKafka ? kSlowAckBatchBytes : kBatchBytes,
                                         access.limits.body_bytes)),
      members_bytes_max_(std::min(access.limits.event_bytes, access.limits.body_bytes) - kWrappingBytes),
      patient_(patient),
      notify_(std::move(notify)),
      summary_(summary) {}

void Sender::Add(event::Fingerprint id, std::string_view members, Count count) {
  if (body_.size() + members.size() + kWrappingBytes > batch_bytes_) Flush().IgnoreError();
  if (!status_.ok()) return;
  if (body_.empty()) body_ = kBatchStart;
  body_ += R"({"messageId":")";
  event::AppendHex(body_, id);
  body_.append("\",").append(members);
  CloseMember(body_);
  if (count == Count::kEvent) ++gathered_.events;
  if (count == Count::kDeadLetter) ++gathered_.dead_letters;
}

absl::Status Sender::Flush() {
  if (body_.empty()) return status_;
  body_.back() = ']';
  body_ += '}';
  status_ = Post();
  if (status_.ok()) {
    summary_.events += gathered_.events;
    summary_.dead_letters += gathered_.dead_letters;
  }
  body_.clear();
  gathered_ = {};
  return status_;
}

absl::Status Sender::Post() {
  absl::Status status = While("send to " + url_, poster_.PostOnce(body_).status);
  while (absl::IsUnavailable(status)) {
    notify_(absl::StrCat(status.message(), "; trying again"));
    status = poster_.Post(body_);
    if (!patient_) break;
  }
  return status;
}

}  // namespace oncelog::importer
