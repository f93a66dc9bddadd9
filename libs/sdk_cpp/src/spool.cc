#include "spool.h"

#include <zlib.h>

#include <cstring>
#include <system_error>

#include "random.h"

namespace oncelog::sdk {
namespace {

// In the device's byte order. The name and the JSON follow.
struct RecordHeader {
  std::uint32_t checksum;  // CRC-32 of the rest of the record.
  Rank rank;
  std::uint32_t name_size;
  std::uint32_t json_size;
  Moment moment;
};
static_assert(sizeof(RecordHeader) == 40);

std::uint32_t Checksum(std::string_view record) {
  record.remove_prefix(sizeof(RecordHeader::checksum));
  return crc32(0, reinterpret_cast<const Bytef*>(record.data()), record.size());
}

// Sorts by age, so that events are queued in the order they were tracked.
std::string NewSpoolName() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::to_string(now.count()) + "-" + RandomId().append(Spool::kExtension);
}

}  // namespace

void Spool::Append(const Event& event) {
  const RecordHeader header{0, event.rank, static_cast<std::uint32_t>(event.name.size()),
                            static_cast<std::uint32_t>(event.json.size()), event.moment};
  const std::scoped_lock lock(mutex_);
  record_.assign(reinterpret_cast<const char*>(&header), sizeof header).append(event.name).append(event.json);
  const std::uint32_t checksum = Checksum(record_);
  std::memcpy(record_.data(), &checksum, sizeof checksum);
  if (!file_) {
    file_.emplace(LockedFile::Lock(folder_ / NewSpoolName()));
    bytes_ = 0;
  }
  try {
    file_->Append(record_);
  } catch (const std::system_error&) {
    // Nothing may follow half a record. Cutting it off spares a full disk a new file for each failure.
    std::error_code failed;
    fs::resize_file(file_->path(), bytes_, failed);
    if (failed) file_.reset();
    throw;
  }
  bytes_ += record_.size();
}

std::size_t Spool::OpenBytes() const {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

bool Spool::WaitForRoom(std::size_t limit) {
  std::unique_lock lock(mutex_);
  const auto has_room = [&] { return bytes_ < limit; };
  return has_room() || sealed_.wait_for(lock, std::chrono::seconds(1), has_room);
}

std::optional<LockedFile> Spool::Seal() {
  const std::scoped_lock lock(mutex_);
  std::optional<LockedFile> sealed = std::move(file_);
  file_.reset();
  bytes_ = 0;
  sealed_.notify_all();
  return sealed;
}

std::vector<Event> Spool::Parse(std::string_view bytes) {
  std::vector<Event> events;
  RecordHeader header{};
  while (bytes.size() >= sizeof header) {
    std::memcpy(&header, bytes.data(), sizeof header);
    const std::uint64_t size = std::uint64_t{header.name_size} + header.json_size + sizeof header;
    if (size > bytes.size() || Checksum(bytes.substr(0, size)) != header.checksum) break;
    events.push_back({header.rank, header.moment, bytes.substr(sizeof header, header.name_size),
                      bytes.substr(sizeof header + header.name_size, header.json_size)});
    bytes.remove_prefix(size);
  }
  return events;
}

}  // namespace oncelog::sdk
