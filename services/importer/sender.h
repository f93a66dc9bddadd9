#pragma once

#include <string>
#include <string_view>

#include "config/config.h"
#include "event/fingerprint.h"
#include "importer/import.h"
#include "post/poster.h"

namespace oncelog::importer {

// Gathers events into batches for access. After a failure it drops all that it is given, and `status` tells why.
class Sender {
 public:
  enum class Count : std::uint8_t { kEvent, kDeadLetter, kNothing };

  // With `patient` it never gives up on a failure that may pass. `summary` must outlive it.
  Sender(post::Poster::Options destination, const config::Access& access, bool patient, Notify notify,
         Summary& summary);

  // The most that access takes as one event's `members`.
  std::size_t members_bytes_max() const { return members_bytes_max_; }
  // `members` are each followed by a comma. A messageId among them wins over `id`.
  void Add(event::Fingerprint id, std::string_view members, Count count);
  // OK once all that was added has been acknowledged.
  absl::Status Flush();
  const absl::Status& status() const { return status_; }

 private:
  absl::Status Post();

  std::string url_;
  post::Poster poster_;
  std::size_t batch_bytes_;
  std::size_t members_bytes_max_;
  bool patient_;
  Notify notify_;
  Summary& summary_;
  std::string body_;
  Summary gathered_;
  absl::Status status_;
};

}  // namespace oncelog::importer
