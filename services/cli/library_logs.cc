#include "cli/library_logs.h"

#include "absl/base/no_destructor.h"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "base/logging.h"

namespace oncelog::cli {
namespace {

class StructuredSink final : public absl::LogSink {
 public:
  void Send(const absl::LogEntry& entry) override {
    logging::Warn("a library reports", {{"file", entry.source_basename()}, {"text", entry.text_message()}});
  }
};

}  // namespace

void AdoptLibraryLogs() {
  static absl::NoDestructor<StructuredSink> sink;
  absl::InitializeLog();
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kWarning);
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(sink.get());
}

}  // namespace oncelog::cli
