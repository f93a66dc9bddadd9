#include "base/module.h"

#include <dlfcn.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace oncelog {
namespace {

const void* OpenModule(const std::string& symbol) {
  void* module = ::dlopen(absl::StrCat(symbol, "-" ONCELOG_VERSION ".so").c_str(), RTLD_NOW);
  const void* functions = module == nullptr ? nullptr : ::dlsym(module, symbol.c_str());
  if (functions == nullptr) Die(absl::StrCat("oncelog was upgraded while it ran, or is not whole: ", ::dlerror()));
  return functions;
}

}  // namespace

// Arrow's allocator takes the thread that loads it for the main one, and crashes once that has ended.
const void* LoadModule(std::string_view name) {
  std::packaged_task<const void*()> load([name] { return OpenModule(absl::StrCat("oncelog_", name)); });
  std::future<const void*> loaded = load.get_future();
  std::thread([load = std::move(load)] mutable {
    load();
    for (;;) ::pause();
  }).detach();
  return loaded.get();
}

}  // namespace oncelog
