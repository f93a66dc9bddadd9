#include "dedup/format.h"

#include "absl/strings/str_cat.h"
#include "base/bytes.h"

namespace oncelog::dedup {
namespace {

constexpr std::uint64_t kFormatVersion = 1;
constexpr std::uint64_t kSyncEveryBytes = 32 * kMiB;

}  // namespace

std::string Header(std::string_view magic, std::size_t size) {
  std::string header(magic);
  AppendFixed(header, kFormatVersion);
  header.resize(size);
  return header;
}

absl::Status Damaged(const Path& path, std::string_view how) {
  return absl::DataLossError(absl::StrCat(path.native(), " is damaged: ", how));
}

absl::StatusOr<std::unique_ptr<File>> OpenListed(FileSystem& files, const Path& path, std::string_view header,
                                                 std::uint64_t size) {
  auto opened = files.Open(path);
  if (absl::IsNotFound(opened.status())) return absl::DataLossError(absl::StrCat(path.native(), " is missing"));
  ASSIGN_OR_RETURN(auto file, std::move(opened));
  ASSIGN_OR_RETURN(const std::uint64_t found_size, file->Size());
  if (found_size != size) return Damaged(path, absl::StrCat("it has ", found_size, " bytes instead of ", size));
  std::string found_header(header.size(), '\0');
  RETURN_IF_ERROR(ReadExactly(*file, path, 0, found_header));
  if (found_header != header) return Damaged(path, "its header is wrong");
  return file;
}

absl::Status ReadExactly(const File& file, const Path& path, std::uint64_t offset, std::span<char> buffer) {
  ASSIGN_OR_RETURN(const std::size_t read, file.ReadAt(offset, buffer));
  return read == buffer.size() ? absl::OkStatus() : Damaged(path, "it is cut short");
}

absl::StatusOr<OutputFile> OutputFile::Create(FileSystem& files, const Path& path, std::string_view header) {
  ASSIGN_OR_RETURN(auto file, files.Create(path));
  OutputFile output(std::move(file));
  RETURN_IF_ERROR(output.Append(header));
  return output;
}

absl::Status OutputFile::Append(std::string_view bytes) {
  RETURN_IF_ERROR(file_->Append({&bytes, 1}));
  unsynced_bytes_ += bytes.size();
  if (unsynced_bytes_ < kSyncEveryBytes) return absl::OkStatus();
  unsynced_bytes_ = 0;
  return Sync();
}

}  // namespace oncelog::dedup
