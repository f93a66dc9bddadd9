#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "console/answer.h"
#include "console/census.h"
#include "console/recent.h"
#include "stream/scan.h"

namespace oncelog::console {

// What `ingest` shows of the events that arrive. Each question reads what is new, and a little more of the past;
// between questions nothing is read. For one thread.
class Traffic {
 public:
  Traffic(stream::Log& log, std::shared_ptr<catalog::Catalog> catalog) : log_(log), catalog_(std::move(catalog)) {}

  // The live debugger's next events.
  Answer Events(const http::Request& request);
  // One page of the names that are registered or were seen.
  Answer Names(const http::Request& request);
  // A schema that the latest events of a name pass.
  Answer Inferred(const http::Request& request);

 private:
  absl::Status CatchUp();
  // Goes back for a moment, unless `enough`. However slow the log, it covers the last minute or until `enough`.
  absl::Status LookBack(const std::function<bool()>& enough);
  bool CensusIsDone() const;
  void Take(Placed placed);
  absl::StatusOr<std::vector<stream::Offset>> ParseCursor(std::string_view cursor) const;
  absl::Status Sample(const std::string& name, const Census::Place& place, std::vector<std::string>& samples);

  stream::Log& log_;
  std::shared_ptr<catalog::Catalog> catalog_;
  std::optional<stream::Follower> follower_;
  std::vector<stream::Offset> next_;  // By partition.
  std::optional<Rewinder> rewinder_;
  std::size_t rewound_bytes_ = 0;
  Census census_;
  Recent recent_;
};

}  // namespace oncelog::console
