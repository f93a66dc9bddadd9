#include "archive/parquet_file.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_reader.h>
#include <parquet/column_writer.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "archive/layout.h"

namespace oncelog::archive {
namespace {

constexpr auto kVersionKey = "oncelog.version";
constexpr auto kSourcesKey = "oncelog.sources";

// Parquet reports through exceptions.
template <class Work>
std::invoke_result_t<Work> Catching(absl::StatusCode code, const Work& work) try {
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

// Dictionaries and statistics of ids and JSON would cost much and help no query.
std::shared_ptr<parquet::WriterProperties> WriterSettings() {
  parquet::WriterProperties::Builder builder;
  builder.compression(parquet::Compression::ZSTD)->compression_level(1)->enable_page_checksum();
  builder.disable_dictionary()->disable_statistics()->disable_write_page_index();
  builder.set_size_statistics_level(parquet::SizeStatisticsLevel::None);
  for (const auto& [name, kind] : kColumns) {
    if (kind == Column::Kind::kLabel) builder.enable_dictionary(std::string(name));
    if (kind == Column::Kind::kLabel || kind == Column::Kind::kTime) builder.enable_statistics(std::string(name));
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

template <class Type>
void ReadColumn(parquet::ColumnReader& reader, std::span<Row> rows, std::size_t column, Cells& cells) {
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
        rows[row][column] = cells.Keep(FromMicros(values[value++]));
      } else {
        rows[row][column] = cells.Keep(static_cast<std::string_view>(values[value++]));
      }
    }
    rows = rows.subspan(count);
  }
}

void ReadRowGroup(parquet::RowGroupReader& group, Cells& cells, std::vector<Row>& rows) {
  const std::size_t first = rows.size();
  rows.resize(first + group.metadata()->num_rows());
  for (int column = 0; column < std::ssize(kColumns); ++column) {
    const bool is_time = kColumns[column].kind == Column::Kind::kTime;
    const auto read = is_time ? ReadColumn<parquet::Int64Type> : ReadColumn<parquet::ByteArrayType>;
    read(*group.Column(column), std::span(rows).subspan(first), column, cells);
  }
}

std::string NoteIn(const parquet::FileMetaData& footer, std::string_view key) {
  return footer.key_value_metadata() ? footer.key_value_metadata()->Get(key).ValueOr("") : "";
}

std::unique_ptr<parquet::ParquetFileReader> OpenOwnFile(std::string_view file) {
  parquet::ReaderProperties settings;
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

}  // namespace

struct ParquetBuilder::Output {
  std::shared_ptr<arrow::io::BufferOutputStream> bytes = arrow::io::BufferOutputStream::Create().ValueOrDie();
  std::unique_ptr<parquet::ParquetFileWriter> writer;
};

ParquetBuilder::ParquetBuilder() : output_(std::make_unique<Output>()) {}
ParquetBuilder::~ParquetBuilder() = default;

absl::Status ParquetBuilder::AddRowGroup(std::span<const Row> rows) {
  return Catching(absl::StatusCode::kInternal, [&] {
    if (!output_->writer)
      output_->writer = parquet::ParquetFileWriter::Open(output_->bytes, TableSchema(), WriterSettings());
    parquet::RowGroupWriter& group = *output_->writer->AppendRowGroup();
    for (std::size_t column = 0; column < kColumns.size(); ++column) {
      const bool is_time = kColumns[column].kind == Column::Kind::kTime;
      const auto write = is_time ? WriteColumn<parquet::Int64Type> : WriteColumn<parquet::ByteArrayType>;
      write(*group.NextColumn(), rows, column);
    }
    group.Close();
    return absl::OkStatus();
  });
}

std::size_t ParquetBuilder::bytes() const { return output_->bytes->Tell().ValueOrDie(); }

absl::StatusOr<std::string> ParquetBuilder::Finish(std::span<const std::string> sources) {
  if (!output_->writer) return absl::InvalidArgumentError("Parquet: there are no rows to write");
  return Catching(absl::StatusCode::kInternal, [&]() -> absl::StatusOr<std::string> {
    const auto notes = arrow::key_value_metadata({kVersionKey}, {absl::StrCat(kFormatVersion)});
    if (!sources.empty()) notes->Append(kSourcesKey, absl::StrJoin(sources, "/"));
    output_->writer->AddKeyValueMetadata(notes);
    output_->writer->Close();
    return output_->bytes->Finish().ValueOrDie()->ToString();
  });
}

absl::Status ReadParquet(std::string_view file, Cells& cells, std::vector<Row>& rows,
                         const std::function<absl::Status()>& after_group) {
  return Catching(absl::StatusCode::kDataLoss, [&]() -> absl::Status {
    const auto reader = OpenOwnFile(file);
    for (int group = 0; group < reader->metadata()->num_row_groups(); ++group) {
      ReadRowGroup(*reader->RowGroup(group), cells, rows);
      RETURN_IF_ERROR(after_group());
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<std::string>> ReadSources(
    const std::function<absl::StatusOr<std::string>(std::size_t bytes)>& get_end) {
  constexpr std::size_t kTrailerBytes = 8;  // The footer's length, and a magic number.
  ASSIGN_OR_RETURN(const std::string trailer, get_end(kTrailerBytes));
  std::uint32_t footer_bytes = 0;
  if (std::string_view rest = trailer; !TakeFixed(rest, footer_bytes)) return absl::DataLossError("the file is cut");
  ASSIGN_OR_RETURN(const std::string end, get_end(footer_bytes + kTrailerBytes));
  return Catching(absl::StatusCode::kDataLoss, [&]() -> absl::StatusOr<std::vector<std::string>> {
    return std::vector<std::string>(absl::StrSplit(NoteIn(*OpenOwnFile(end)->metadata(), kSourcesKey), '/'));
  });
}

}  // namespace oncelog::archive
