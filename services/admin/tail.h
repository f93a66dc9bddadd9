#pragma once

#include <functional>

#include "oncelog/v1/admin.pb.h"
#include "stream/log.h"

namespace oncelog::admin {

// Passes the batches of one Tail call to `send`, at least two a second, until the end that `request` asks for.
// Cancelled once `send` returns false.
absl::Status Tail(stream::Log& log, const v1::TailRequest& request,
                  const std::function<bool(const v1::TailBatch&)>& send);

}  // namespace oncelog::admin
