#pragma once

#include "catalog/catalog.h"
#include "oncelog/v1/catalog.pb.h"

namespace oncelog::registry {

absl::Status Execute(catalog::Catalog& catalog, const v1::CatalogRequest& request, v1::CatalogResponse& response);

}  // namespace oncelog::registry
