#pragma once

#include <memory_resource>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "tables/table.h"

namespace oncelog::tables {

// A file's rows as JSON objects in memory, by key.
class RowTable final : public Table {
 public:
  // Appends the JSON of the current row's cell in `column`.
  using AppendCell = absl::FunctionRef<absl::Status(std::string& out, std::size_t column)>;

  // InvalidArgument if the file lacks a column of `settings`.
  static absl::StatusOr<std::shared_ptr<RowTable>> Make(const std::vector<std::string>& column_names,
                                                        const config::step::Lookup& settings);

  std::size_t key_column() const { return key_column_; }
  // Leaves out a row with an empty key. Fails if another row has the key and other values, or the table is full.
  // `plain_key` finds the row too, unless it is another's key.
  absl::Status Add(std::string_view key, std::string_view plain_key, AppendCell append_cell);
  void set_looks_whole(bool whole) { looks_whole_ = whole; }

  absl::StatusOr<std::string_view> Find(std::string_view key, std::string& buffer) const override;
  bool looks_whole() const override { return looks_whole_; }

 private:
  struct Member {
    std::size_t column;
    std::string label;  // `"name":`
  };

  std::size_t key_column_ = 0;
  std::vector<Member> members_;
  std::pmr::monotonic_buffer_resource arena_;
  absl::flat_hash_map<std::string_view, std::string_view> rows_;
  absl::flat_hash_map<std::string_view, std::string_view> by_plain_key_;
  std::size_t bytes_ = 0;
  std::string row_;
  bool looks_whole_ = true;
};

}  // namespace oncelog::tables
