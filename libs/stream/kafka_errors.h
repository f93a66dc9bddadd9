// What librdkafka reports, as statuses and log lines. Private to this library.
#pragma once

#include <librdkafka/rdkafka.h>

#include <string_view>

#include "absl/status/status.h"

namespace oncelog::stream::kafka {

absl::Status ToStatus(rd_kafka_resp_err_t code, std::string_view detail = {});
// Takes ownership of `error`, which is null on success.
absl::Status ToStatus(rd_kafka_error_t* error);

// Every client's log callback.
void LogLine(const rd_kafka_t* client, int level, const char* facility, const char* text);

}  // namespace oncelog::stream::kafka
