#include "topology/routes.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "event/entry.h"
#include "stream/scan.h"
#include "topology/topology.h"

namespace oncelog::topology {
namespace {

constexpr std::string_view kFormat = "\1";

}  // namespace

std::string Routes::KeyOf(int number) { return absl::StrCat(number); }

std::string Routes::ValueOf(std::string_view name) { return absl::StrCat(kFormat, name); }

absl::Status Routes::Apply(stream::Record record) {
  int number = 0;
  if (!absl::SimpleAtoi(record.key, &number) || number < 0 || number > count() || !record.value.starts_with(kFormat)) {
    return absl::FailedPreconditionError("the routes stream holds a record that this oncelog cannot read");
  }
  if (number < count()) return absl::OkStatus();
  numbers_[names_.emplace_back(record.value.substr(kFormat.size()))] = number;
  return absl::OkStatus();
}

absl::Status Routes::Load(stream::Log& log) {
  return stream::Scan(log, {.partition = {.stream = kRoutes}},
                      [this](const auto& message) { return Apply(message.record); });
}

int Routes::LaneOf(std::string_view source, std::string_view name, bool rejected) const {
  if (rejected || source == event::kVerifySource) return kSystemLane;
  const auto own = numbers_.find(name);
  return own == numbers_.end() ? LaneOfPool(name) : LaneOfRoute(own->second);
}

int Routes::LaneOfPool(std::string_view name) const { return 1 + PoolOf(name, pools_); }

std::string Routes::StreamOf(int lane) const {
  if (lane == kSystemLane) return kSystemPool;
  return lane <= pools_ ? Pool(lane - 1) : OwnStream(lane - LaneOfRoute(0));
}

}  // namespace oncelog::topology
