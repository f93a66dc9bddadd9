#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_reader.h>
#include <parquet/column_writer.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <memory_resource>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "archive/arrow_module.h"
#include "archive/layout.h"
#include "archive/module/growing_output.h"
#include "archive/module/s3_store.h"

namespace oncelog::archive {
namespace {

constexpr auto kVersionKey = "oncelog.version";
constexpr auto kSourcesKey = "oncelog.sources";

constexpr std::size_t kPageBytes = 128 * kKiB;
constexpr std::size_t kRowGroupBytes = 16 * kMiB;  // Before compression.
constexpr std::size_t kOpenPagesBytes = 1 * kMiB;  // An estimate, over all columns.

// Parquet reports through exceptions.
template <class Result, class Work>
Result Catching(absl::StatusCode code, const Work& work) try {
  return work();
} catch (const std::exception& error) {
  return absl::Status(code, absl::StrCat("Parquet: ", error.what()));
}

parquet::schema::NodePtr NodeOf(const Column& column) {
  using parquet::LogicalType;
  const auto make = [&](std::shared_ptr<const LogicalType> type, parquet::Type::type stored) {
    return parquet::schema::PrimitiveNode::Make(std::string(column.name), parquet::Repetition::OPTIONAL,
                                                std::move(type), stored);
  };
  if (column.kind == Column::Kind::kTime) {
    return make(LogicalType::Timestamp(true, LogicalType::TimeUnit::MICROS), parquet::Type::INT64);
  }
  return make(column.kind == Column::Kind::kJson ? LogicalType::JSON() : LogicalType::String(),
              parquet::Type::BYTE_ARRAY);
}

std::shared_ptr<parquet::schema::GroupNode> TableSchema() {
  parquet::schema::NodeVector fields;
  for (const Column& column : kColumns) fields.push_back(NodeOf(column));
  return std::static_pointer_cast<parquet::schema::GroupNode>(
      parquet::schema::GroupNode::Make("event", parquet::Repetition::REQUIRED, fields));
}

// Dictionaries of ids and JSON, and statistics of anything but times, would cost much and help no query.
std::shared_ptr<parquet::WriterProperties> WriterSettings() {
  parquet::WriterProperties::Builder builder;
  builder.compression(parquet::Compression::ZSTD)->compression_level(1)->enable_page_checksum();
  builder.disable_dictionary()->disable_statistics()->disable_write_page_index();
  builder.memory_pool(arrow::system_memory_pool());  // Arrow's own keeps, and clears, far more than is in use.
  builder.data_pagesize(kPageBytes)->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
  for (const auto& [name, kind] : kColumns) {
    // With no lengths between them, zstd passes quickly over random ids.
    if (kind == Column::Kind::kText || kind == Column::Kind::kJson)
      builder.encoding(std::string(name), parquet::Encoding::DELTA_LENGTH_BYTE_ARRAY);
    if (kind == Column::Kind::kLabel) builder.enable_dictionary(std::string(name));
    if (kind == Column::Kind::kTime) builder.enable_statistics(std::string(name));
  }
  return builder.build();
}

template <class Type>
void WriteColumn(parquet::ColumnWriter& writer, std::span<const Row> rows, std::size_t column) {
  std::vector<std::int16_t> present;
  std::vector<typename Type::c_type> values;
  present.reserve(rows.size());
  values.reserve(rows.size());
  for (const Row& row : rows) {
    present.push_back(IsNull(row[column]) ? 0 : 1);
    if (IsNull(row[column])) continue;
    if constexpr (std::same_as<Type, parquet::Int64Type>) {
      values.push_back(ToMicros(TimeIn(row[column])));
    } else {
      values.emplace_back(row[column]);
    }
  }
  static_cast<parquet::TypedColumnWriter<Type>&>(writer).WriteBatch(std::ssize(rows), present.data(), nullptr,
                                                                    values.data());
}

std::string_view Keep(std::string_view bytes, std::pmr::memory_resource& cells) {
  auto* copy = static_cast<char*>(cells.allocate(bytes.size(), 1));
  return {copy, std::ranges::copy(bytes, copy).out};
}

template <class Type>
void ReadColumn(parquet::ColumnReader& reader, std::span<Row> rows, std::size_t column,
                std::pmr::memory_resource& cells) {
  constexpr std::int64_t kStep = 1024;
  std::array<std::int16_t, kStep> present{};
  std::array<typename Type::c_type, kStep> values{};
  while (!rows.empty()) {
    std::int64_t not_null = 0;
    const std::int64_t count = static_cast<parquet::TypedColumnReader<Type>&>(reader).ReadBatch(
        std::min(kStep, std::ssize(rows)), present.data(), nullptr, values.data(), &not_null);
    if (count == 0) throw parquet::ParquetException("a column ends early");
    for (std::int64_t row = 0, value = 0; row < count; ++row) {
      if (present[row] == 0) continue;
      if constexpr (std::same_as<Type, parquet::Int64Type>) {
        rows[row][column] = Keep(BytesOf(values[value++]), cells);
      } else {
        rows[row][column] = Keep(static_cast<std::string_view>(values[value++]), cells);
      }
    }
    rows = rows.subspan(count);
  }
}

std::vector<Row> ReadRowGroup(parquet::RowGroupReader& group, std::pmr::memory_resource& cells) {
  std::vector<Row> rows(group.metadata()->num_rows());
  for (int column = 0; column < std::ssize(kColumns); ++column) {
    const bool is_time = kColumns[column].kind == Column::Kind::kTime;
    const auto read = is_time ? ReadColumn<parquet::Int64Type> : ReadColumn<parquet::ByteArrayType>;
    read(*group.Column(column), rows, column, cells);
  }
  return rows;
}

std::string NoteIn(const parquet::FileMetaData& footer, std::string_view key) {
  return footer.key_value_metadata() ? footer.key_value_metadata()->Get(key).ValueOr("") : "";
}

std::unique_ptr<parquet::ParquetFileReader> OpenOwnFile(std::string_view file) {
  parquet::ReaderProperties settings(arrow::system_memory_pool());
  settings.set_page_checksum_verification(true);
  auto reader = parquet::ParquetFileReader::Open(
      std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(file)), settings);
  const auto footer = reader->metadata();
  if (NoteIn(*footer, kVersionKey) != absl::StrCat(kFormatVersion) ||
      !footer->schema()->group_node()->Equals(TableSchema().get())) {
    throw parquet::ParquetException("the file is not of oncelog's archive format ", kFormatVersion);
  }
  return reader;
}

class Encoder final : public ParquetEncoder {
 public:
  absl::StatusOr<std::size_t> Write(std::span<const Row> rows, std::size_t bytes) override {
    return Catching<absl::StatusOr<std::size_t>>(absl::StatusCode::kInternal, [&] {
      if (group_ == nullptr || group_bytes_ >= kRowGroupBytes) {
        group_ = writer_->AppendBufferedRowGroup();
        group_bytes_ = 0;
      }
      group_bytes_ += bytes;
      for (int column = 0; column < std::ssize(kColumns); ++column) {
        const bool is_time = kColumns[column].kind == Column::Kind::kTime;
        const auto write = is_time ? WriteColumn<parquet::Int64Type> : WriteColumn<parquet::ByteArrayType>;
        write(*group_->column(column), rows, column);
      }
      return kOpenPagesBytes + output_->bytes().size() + group_->total_compressed_bytes() +
             group_->total_compressed_bytes_written();
    });
  }

  absl::StatusOr<std::string_view> Finish(std::span<const std::string> sources) override {
    return Catching<absl::StatusOr<std::string_view>>(absl::StatusCode::kInternal, [&] {
      const auto notes = arrow::key_value_metadata({kVersionKey}, {absl::StrCat(kFormatVersion)});
      if (!sources.empty()) notes->Append(kSourcesKey, absl::StrJoin(sources, "/"));
      writer_->AddKeyValueMetadata(notes);
      writer_->Close();
      return output_->bytes();
    });
  }

 private:
  std::shared_ptr<GrowingOutput> output_ = std::make_shared<GrowingOutput>();
  std::unique_ptr<parquet::ParquetFileWriter> writer_ =
      parquet::ParquetFileWriter::Open(output_, TableSchema(), WriterSettings());
  parquet::RowGroupWriter* group_ = nullptr;
  std::size_t group_bytes_ = 0;
};

absl::StatusOr<std::unique_ptr<ParquetEncoder>> NewEncoder() {
  return Catching<decltype(NewEncoder())>(absl::StatusCode::kInternal, [] { return std::make_unique<Encoder>(); });
}

absl::Status ReadRows(std::string_view file, const std::function<bool(const Row&)>& visit) {
  return Catching<absl::Status>(absl::StatusCode::kDataLoss, [&] {
    const auto reader = OpenOwnFile(file);
    for (int group = 0; group < reader->metadata()->num_row_groups(); ++group) {
      std::pmr::monotonic_buffer_resource cells;
      if (!std::ranges::all_of(ReadRowGroup(*reader->RowGroup(group), cells), visit)) break;
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<std::string>> SourcesIn(std::string_view footer) {
  return Catching<decltype(SourcesIn(footer))>(absl::StatusCode::kDataLoss, [&] {
    return std::vector<std::string>(absl::StrSplit(NoteIn(*OpenOwnFile(footer)->metadata(), kSourcesKey), '/'));
  });
}

}  // namespace

extern "C" const ArrowModule oncelog_archive = {
    .new_encoder = NewEncoder, .read_rows = ReadRows, .read_sources = SourcesIn, .open_s3 = OpenS3Store};

}  // namespace oncelog::archive
