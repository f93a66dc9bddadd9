#include "tables/parquet_rows.h"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <parquet/arrow/reader.h>

#include <array>
#include <cmath>
#include <format>
#include <limits>

#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "base/json.h"

namespace oncelog::tables {
namespace {

absl::Status FromArrow(const arrow::Status& status) {
  return status.ok() ? absl::OkStatus() : absl::InvalidArgumentError(status.message());
}

template <class T>
absl::StatusOr<T> FromArrow(arrow::Result<T> result) {
  RETURN_IF_ERROR(FromArrow(result.status()));
  return std::move(result).ValueUnsafe();
}

absl::Status AppendValue(std::string& out, const arrow::Array& array, std::int64_t row);

// Null if the cell is.
absl::StatusOr<std::shared_ptr<arrow::Scalar>> CellAt(const arrow::Array& array, std::int64_t row) {
  if (array.IsNull(row)) return nullptr;
  if (array.type_id() != arrow::Type::DICTIONARY) return FromArrow(array.GetScalar(row));
  const auto& encoded = static_cast<const arrow::DictionaryArray&>(array);
  return CellAt(*encoded.dictionary(), encoded.GetValueIndex(row));
}

bool IsText(arrow::Type::type type) { return arrow::is_string(type) || type == arrow::Type::STRING_VIEW; }
bool IsNumber(arrow::Type::type type) { return arrow::is_numeric(type) || arrow::is_decimal(type); }

std::string TextOf(const arrow::Scalar& cell) {
  return IsText(cell.type->id()) ? std::string(static_cast<const arrow::BaseBinaryScalar&>(cell).view())
                                 : cell.ToString();
}

absl::Status AppendTimestamp(std::string& out, const arrow::TimestampScalar& cell) {
  constexpr std::array kPerSecond = {1L, 1'000L, 1'000'000L, 1'000'000'000L};
  constexpr std::int64_t kYear0 = -62'167'219'200;
  constexpr std::int64_t kYear10000 = 253'402'300'800;
  const std::int64_t per_second = kPerSecond.at(static_cast<const arrow::TimestampType&>(*cell.type).unit());
  const std::int64_t seconds = cell.value / per_second;
  if (seconds <= kYear0 || seconds >= kYear10000)
    return absl::InvalidArgumentError("a time is outside years 0 to 9999");
  const Duration fraction(cell.value % per_second * 1'000'000 / per_second);
  AppendJsonString(out, FormatTime(WallTime(std::chrono::seconds(seconds) + fraction)));
  return absl::OkStatus();
}

absl::Status AppendElements(std::string& out, const arrow::Array& elements) {
  out += '[';
  for (std::int64_t index = 0; index < elements.length(); ++index) {
    if (index > 0) out += ',';
    RETURN_IF_ERROR(AppendValue(out, elements, index));
  }
  out += ']';
  return absl::OkStatus();
}

absl::Status AppendMembers(std::string& out, const arrow::StructArray& array, std::int64_t row) {
  out += '{';
  for (int index = 0; index < array.num_fields(); ++index) {
    absl::StrAppend(&out, index > 0 ? "," : "", JsonString(array.type()->field(index)->name()), ":");
    RETURN_IF_ERROR(AppendValue(out, *array.field(index), row));
  }
  out += '}';
  return absl::OkStatus();
}

absl::Status AppendValue(std::string& out, const arrow::Array& array, std::int64_t row) {
  ASSIGN_OR_RETURN(const std::shared_ptr<arrow::Scalar> cell, CellAt(array, row));
  const arrow::Type::type type = cell ? cell->type->id() : arrow::Type::NA;
  if (type == arrow::Type::STRUCT) return AppendMembers(out, static_cast<const arrow::StructArray&>(array), row);
  if (type == arrow::Type::TIMESTAMP) return AppendTimestamp(out, static_cast<const arrow::TimestampScalar&>(*cell));
  if (arrow::is_list_like(type)) return AppendElements(out, *static_cast<const arrow::BaseListScalar&>(*cell).value);
  if (type == arrow::Type::NA) {
    out += "null";
  } else if (IsText(type) || arrow::is_temporal(type)) {
    AppendJsonString(out, TextOf(*cell));
  } else if (IsNumber(type) || type == arrow::Type::BOOL) {
    const std::string text = TextOf(*cell);
    out += text.ends_with("nan") || text.ends_with("inf") ? "null" : text;
  } else {
    return absl::InvalidArgumentError(
        absl::StrCat("JSON has no form for the type ", array.type()->ToString(), "; name the other `columns`"));
  }
  return absl::OkStatus();
}

// A data frame turns a column of ids that has a gap into doubles, and Arrow writes large ones with an exponent.
template <class Scalar>
absl::StatusOr<std::string> RealKeyOf(const arrow::Scalar& cell) {
  const auto number = static_cast<const Scalar&>(cell).value;
  if (std::abs(number) >= std::ldexp(1.0, std::numeric_limits<decltype(number)>::digits)) {
    return absl::InvalidArgumentError(
        "its key is a floating-point number too large to have kept its digits; save the column as integers or text");
  }
  return number == std::trunc(number) ? std::format("{:.0f}", number) : TextOf(cell);
}

absl::StatusOr<std::string> KeyTextOf(const arrow::Scalar& cell) {
  if (cell.type->id() == arrow::Type::DOUBLE) return RealKeyOf<arrow::DoubleScalar>(cell);
  if (cell.type->id() == arrow::Type::FLOAT) return RealKeyOf<arrow::FloatScalar>(cell);
  std::string text = TextOf(cell);
  return arrow::is_decimal(cell.type->id()) && text.starts_with("0E") ? "0" : text;
}

class ArrowRows final : public ParquetRows {
 public:
  absl::Status Load(std::string_view bytes) {
    parquet::ArrowReaderProperties properties;
    properties.set_pre_buffer(false);  // It would start threads.
    parquet::arrow::FileReaderBuilder builder;
    RETURN_IF_ERROR(
        FromArrow(builder.Open(std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes)))));
    ASSIGN_OR_RETURN(file_, FromArrow(builder.properties(properties)->Build()));
    ASSIGN_OR_RETURN(batches_, FromArrow(file_->GetRecordBatchReader()));
    return absl::OkStatus();
  }

  std::vector<std::string> column_names() const override { return batches_->schema()->field_names(); }

  absl::StatusOr<bool> Next() override {
    for (++row_; row_ >= batch_rows_; row_ = 0) {
      ASSIGN_OR_RETURN(const std::shared_ptr<arrow::RecordBatch> batch, FromArrow(batches_->Next()));
      if (!batch) return false;
      RETURN_IF_ERROR(FromArrow(batch->ValidateFull()));
      columns_ = batch->columns();
      batch_rows_ = batch->num_rows();
    }
    return true;
  }

  absl::StatusOr<std::string> KeyIn(std::size_t column) const override {
    ASSIGN_OR_RETURN(const std::shared_ptr<arrow::Scalar> key, CellAt(*columns_[column], row_));
    if (!key) return "";
    const arrow::Type::type type = key->type->id();
    if (!IsText(type) && !IsNumber(type) && type != arrow::Type::BOOL && type != arrow::Type::DATE32) {
      return absl::InvalidArgumentError(absl::StrCat("a key cannot have the type ", key->type->ToString()));
    }
    return KeyTextOf(*key);
  }

  absl::Status AppendJson(std::string& out, std::size_t column) const override {
    return AppendValue(out, *columns_[column], row_);
  }

 private:
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  arrow::ArrayVector columns_;
  std::int64_t batch_rows_ = 0;
  std::int64_t row_ = 0;
};

absl::StatusOr<std::unique_ptr<ParquetRows>> OpenRows(std::string_view bytes) {
  auto rows = std::make_unique<ArrowRows>();
  RETURN_IF_ERROR(rows->Load(bytes));
  return rows;
}

}  // namespace

extern "C" const ParquetModule oncelog_tables = {.open = OpenRows};

}  // namespace oncelog::tables
