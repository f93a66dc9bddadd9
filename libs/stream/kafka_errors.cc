#include "stream/kafka_errors.h"

#include <syslog.h>

#include <map>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "base/logging.h"

namespace oncelog::stream::kafka {
namespace {

// While a broker is away, every client says so many times a second.
bool IsRepeat(const std::string& facility) {
  static std::mutex mutex;
  static auto& quiet_until = *new std::map<std::string, SteadyTime>;  // Clients may log while the process exits.
  const SteadyTime now = Clock::System().Steady();
  const std::scoped_lock lock(mutex);
  if (now < quiet_until[facility]) return true;
  quiet_until[facility] = now + 5s;
  return false;
}

// A call that finds no broker says no more than that. Why, such as a refused password, is only in a log line.
class ConnectionFailure {
 public:
  static ConnectionFailure& Last() {
    static auto& last = *new ConnectionFailure;  // Clients may log while the process exits.
    return last;
  }

  // Without the thread and the timing, which would make each repeat look like a new error.
  void Note(std::string_view line) {
    if (line.starts_with('[')) line.remove_prefix(line.find(' ') + 1);
    const std::scoped_lock lock(mutex_);
    cause_ = line.substr(0, line.rfind(" (after "));
    noted_at_ = Clock::System().Steady();
  }

  // The client repeats a line only every half minute.
  std::string Explain(std::string_view error) const {
    const std::scoped_lock lock(mutex_);
    if (cause_.empty() || Clock::System().Steady() > noted_at_ + 1min) return std::string(error);
    return absl::StrCat(error, " (", cause_, ")");
  }

 private:
  mutable std::mutex mutex_;
  std::string cause_;
  SteadyTime noted_at_;
};

}  // namespace

void LogLine(const rd_kafka_t* /*client*/, int level, const char* facility, const char* text) {
  if (std::string_view(facility) == "FAIL") ConnectionFailure::Last().Note(text);
  // One set of settings serves producers and consumers, and each would list those meant for the other.
  if (std::string_view(facility) == "CONFWARN" || (level <= LOG_WARNING && IsRepeat(facility))) return;
  (level <= LOG_WARNING ? logging::Warn : logging::Info)("kafka client", {{"facility", facility}, {"detail", text}});
}

absl::Status ToStatus(rd_kafka_resp_err_t code, std::string_view detail) {
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return absl::OkStatus();
  const std::string_view message = detail.empty() ? rd_kafka_err2str(code) : detail;
  switch (code) {
    case RD_KAFKA_RESP_ERR__FENCED:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
      return absl::AbortedError(message);
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR__LOG_TRUNCATION:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
      return absl::OutOfRangeError(message);
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
      return absl::NotFoundError(message);
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
      return absl::UnavailableError(ConnectionFailure::Last().Explain(message));
    default:
      return absl::UnavailableError(message);
  }
}

absl::Status ToStatus(rd_kafka_error_t* error) {
  if (error == nullptr) return absl::OkStatus();
  absl::Status status = ToStatus(rd_kafka_error_code(error), rd_kafka_error_string(error));
  rd_kafka_error_destroy(error);
  return status;
}

}  // namespace oncelog::stream::kafka
