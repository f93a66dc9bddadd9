#pragma once

#include "config/monitor.h"
#include "oncelog/v1/admin.pb.h"
#include "stream/log.h"

namespace oncelog::admin {

absl::Status Grey(stream::Log& log, const config::Monitor& config, const v1::GreyRequest& request,
                  v1::GreyResponse& response);

}  // namespace oncelog::admin
