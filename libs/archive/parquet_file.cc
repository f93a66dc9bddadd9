#include "archive/parquet_file.h"

#include <algorithm>

#include "archive/arrow_module.h"
#include "base/module.h"

namespace oncelog::archive {
namespace {

constexpr std::size_t kWaitingBytes = 256 * kKiB;

using CellSizes = std::array<std::uint32_t, kColumns.size()>;
constexpr std::uint32_t kNullSize = UINT32_MAX;

std::vector<Row> Unpack(std::string_view packed) {
  std::vector<Row> rows;
  for (CellSizes sizes; TakeFixed(packed, sizes);) {
    Row& row = rows.emplace_back();
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (sizes[column] != kNullSize && !TakeBytes(packed, sizes[column], row[column])) Die("a packed row is cut");
    }
  }
  return rows;
}

}  // namespace

ParquetBuilder::ParquetBuilder() = default;
ParquetBuilder::~ParquetBuilder() = default;

absl::Status ParquetBuilder::Add(const Row& row) {
  CellSizes sizes;
  std::ranges::transform(row, sizes.begin(), [](std::string_view cell) {
    return IsNull(cell) ? kNullSize : static_cast<std::uint32_t>(cell.size());
  });
  AppendFixed(waiting_, sizes);
  for (const std::string_view cell : row) {
    if (!cell.empty()) waiting_ += cell;
  }
  ++rows_;
  return waiting_.size() < kWaitingBytes ? absl::OkStatus() : EncodeWaiting();
}

absl::Status ParquetBuilder::EncodeWaiting() {
  if (!encoder_) {
    ASSIGN_OR_RETURN(encoder_, Module<ArrowModule>().new_encoder());
  }
  if (waiting_.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::size_t held, encoder_->Write(Unpack(waiting_), waiting_.size()));
  encoder_bytes_ = held + waiting_.capacity();
  waiting_.clear();
  return absl::OkStatus();
}

absl::StatusOr<std::string_view> ParquetBuilder::Finish(std::span<const std::string> sources) {
  RETURN_IF_ERROR(EncodeWaiting());
  return encoder_->Finish(sources);
}

absl::Status ReadParquet(Store& store, const std::string& name, const std::function<absl::Status(const Row&)>& visit) {
  ASSIGN_OR_RETURN(const std::string file, store.Get(name, Store::kWhole));
  absl::Status visited;
  const auto keep_visiting = [&](const Row& row) { return (visited = visit(row)).ok(); };
  RETURN_IF_ERROR(While(store.location() + name, Module<ArrowModule>().read_rows(file, keep_visiting)));
  return visited;
}

absl::StatusOr<std::vector<std::string>> ReadSources(Store& store, const std::string& name) {
  constexpr std::size_t kTrailerBytes = 8;  // The footer's length, and a magic number.
  ASSIGN_OR_RETURN(const std::string trailer, store.Get(name, kTrailerBytes));
  std::string_view rest = trailer;
  std::uint32_t footer_bytes = 0;
  ASSIGN_OR_RETURN(const std::string end,
                   TakeFixed(rest, footer_bytes) ? store.Get(name, footer_bytes + kTrailerBytes) : trailer);
  auto sources = Module<ArrowModule>().read_sources(end);
  RETURN_IF_ERROR(While(store.location() + name, sources.status()));
  return sources;
}

}  // namespace oncelog::archive
