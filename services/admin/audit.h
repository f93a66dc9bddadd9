#pragma once

#include "config/config.h"
#include "oncelog/v1/audit.pb.h"
#include "stream/log.h"

namespace oncelog::admin {

absl::Status Audit(stream::Log& log, const config::Config& config, const v1::AuditRequest& request,
                   v1::AuditResponse& response);
absl::Status Trace(stream::Log& log, const config::Config& config, const v1::TraceRequest& request,
                   v1::TraceResponse& response);

}  // namespace oncelog::admin
