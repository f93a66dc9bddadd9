#include "kv/database.h"

#include "base/module.h"

namespace oncelog::kv {

absl::StatusOr<std::unique_ptr<Database>> Open(const Path& folder, const Options& options) {
  return Module<RocksModule>().open(folder, options);
}

void Destroy(const Path& folder) { Module<RocksModule>().destroy(folder); }

}  // namespace oncelog::kv
