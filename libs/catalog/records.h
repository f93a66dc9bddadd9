// The catalog's stored forms: docs/catalog.md.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "catalog/change.h"

namespace oncelog::catalog {

using Stored = std::variant<Revision, PolicyRevision>;

std::string Encode(const Stored& stored);
// DataLoss if the bytes are damaged; Unimplemented if a newer oncelog wrote them.
absl::StatusOr<Stored> Decode(std::string_view value);
void Fold(const Stored& stored, Snapshot& snapshot);

// The priorities and the policy alone, for a process that must know them while the log is away.
std::string EncodeTraffic(const Snapshot& snapshot);
absl::StatusOr<Snapshot> DecodeTraffic(std::string_view bytes);

}  // namespace oncelog::catalog
