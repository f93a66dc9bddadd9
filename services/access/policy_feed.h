#pragma once

#include <memory>
#include <string>

#include "catalog/catalog.h"
#include "front/front.h"
#include "runtime/service.h"

namespace oncelog::access {

// Hands the catalog's priorities and policy to the listeners. It keeps a copy on disk, since a node that starts
// while Kafka is away needs them most. For one thread at a time.
class PolicyFeed {
 public:
  PolicyFeed(const runtime::Context& context, front::Front& front);

  // Never waits for the log.
  void Refresh();

 private:
  FileSystem& files_;
  const Path copy_path_;
  front::Front& front_;
  const std::shared_ptr<catalog::Catalog> catalog_;
  std::shared_ptr<const catalog::Snapshot> handed_;
  std::string copy_;
};

}  // namespace oncelog::access
