#include "base/module.h"

#include <dlfcn.h>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace oncelog {

const void* LoadModule(std::string_view name) {
  const std::string symbol = absl::StrCat("oncelog_", name);
  void* module = ::dlopen(absl::StrCat(symbol, "-" ONCELOG_VERSION ".so").c_str(), RTLD_NOW);
  const void* functions = module == nullptr ? nullptr : ::dlsym(module, symbol.c_str());
  if (functions == nullptr) Die(absl::StrCat("oncelog was upgraded while it ran, or is not whole: ", ::dlerror()));
  return functions;
}

}  // namespace oncelog
