// Reads and changes the catalog and the traffic policy. Each of these waits for the log.
#pragma once

#include "catalog/catalog.h"
#include "console/answer.h"

namespace oncelog::console {

// The definition of `name`, its history and its tracking code.
Answer GetEvent(catalog::Catalog& catalog, const http::Request& request);
// These two take `revision`, the one that the editor has seen, and `force`.
Answer PutEvent(catalog::Catalog& catalog, const http::Request& request);
Answer RemoveEvent(catalog::Catalog& catalog, const http::Request& request);

Answer GetPolicy(catalog::Catalog& catalog, const http::Request& request);
Answer PutPolicy(catalog::Catalog& catalog, const http::Request& request);

}  // namespace oncelog::console
