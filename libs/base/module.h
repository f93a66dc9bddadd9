// Loading Arrow or RocksDB costs a process memory and start-up time, and most services need neither. So the code that
// calls them lies in modules: shared objects, each built from a library's folder module/, that load at their first use.
// A module links only this library. It defines `extern "C" const Functions oncelog_NAME`, a struct of its functions.
#pragma once

#include <string_view>

namespace oncelog {

// Stops the process if the module is not installed beside it, in the same version.
const void* LoadModule(std::string_view name);

template <class Functions>
const Functions& Module() {
  static const auto& functions = *static_cast<const Functions*>(LoadModule(Functions::kName));
  return functions;
}

}  // namespace oncelog
