#include <maxminddb.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utf8_validity.h>

#include <array>
#include <cmath>
#include <cstring>
#include <format>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "tables/ip_address.h"
#include "tables/table.h"

namespace oncelog::tables {
namespace {

struct GeoMember {
  std::string_view name;
  std::array<const char*, 4> path;  // Ends with null.
};

// Where the City, Country and ASN databases keep each value.
constexpr auto kGeoMembers = std::to_array<GeoMember>({
    {"continent", {"continent", "code"}},
    {"country", {"country", "iso_code"}},
    {"region", {"subdivisions", "0", "iso_code"}},
    {"city", {"city", "names", "en"}},
    {"postalCode", {"postal", "code"}},
    {"latitude", {"location", "latitude"}},
    {"longitude", {"location", "longitude"}},
    {"timeZone", {"location", "time_zone"}},
    {"asn", {"autonomous_system_number"}},
    {"organization", {"autonomous_system_organization"}},
});

// Empty for what is neither text nor a number.
std::string GeoJson(const MMDB_entry_data_s& data) {
  switch (data.type) {
    case MMDB_DATA_TYPE_UTF8_STRING: {
      const std::string_view text(data.utf8_string, data.data_size);
      return utf8_range::IsStructurallyValid(text) ? JsonString(text) : "";
    }
    case MMDB_DATA_TYPE_DOUBLE:
      return std::isfinite(data.double_value) ? std::format("{}", data.double_value) : "";
    case MMDB_DATA_TYPE_FLOAT:
      return std::isfinite(data.float_value) ? std::format("{}", data.float_value) : "";
    case MMDB_DATA_TYPE_UINT16:
      return absl::StrCat(data.uint16);
    case MMDB_DATA_TYPE_UINT32:
      return absl::StrCat(data.uint32);
    default:
      return "";
  }
}

absl::Status DamagedDatabase(int error) {
  return absl::DataLossError(absl::StrCat("the MaxMind database is damaged: ", MMDB_strerror(error)));
}

class MaxMindTable final : public Table {
 public:
  explicit MaxMindTable(const MMDB_s& database) : database_(database) {}
  MaxMindTable(const MaxMindTable&) = delete;
  MaxMindTable& operator=(const MaxMindTable&) = delete;
  ~MaxMindTable() override { MMDB_close(&database_); }

  absl::StatusOr<std::string_view> Find(std::string_view key, std::string& buffer) const override {
    const std::optional<IpAddress> address = IpAddress::Parse(key);
    if (!address || (!address->is_v4 && database_.metadata.ip_version == 4)) return "";
    int error = MMDB_SUCCESS;
    MMDB_lookup_result_s result = Search(*address, error);
    if (error != MMDB_SUCCESS) return DamagedDatabase(error);
    if (!result.found_entry) return "";
    buffer.clear();
    for (const GeoMember& member : kGeoMembers) {
      MMDB_entry_data_s data{};
      error = MMDB_aget_value(&result.entry, &data, member.path.data());
      if (error == MMDB_LOOKUP_PATH_DOES_NOT_MATCH_DATA_ERROR) continue;
      if (error != MMDB_SUCCESS) return DamagedDatabase(error);
      const std::string value = data.has_data ? GeoJson(data) : "";
      if (!value.empty()) absl::StrAppend(&buffer, buffer.empty() ? "{\"" : ",\"", member.name, "\":", value);
    }
    if (!buffer.empty()) buffer += '}';
    return buffer;
  }

 private:
  MMDB_lookup_result_s Search(const IpAddress& address, int& error) const {
    sockaddr_in v4{.sin_family = AF_INET};
    sockaddr_in6 v6{.sin6_family = AF_INET6};
    std::memcpy(&v4.sin_addr, address.bytes.data(), sizeof v4.sin_addr);
    std::memcpy(&v6.sin6_addr, address.bytes.data(), sizeof v6.sin6_addr);
    return MMDB_lookup_sockaddr(
        &database_, address.is_v4 ? reinterpret_cast<sockaddr*>(&v4) : reinterpret_cast<sockaddr*>(&v6), &error);
  }

  MMDB_s database_;
};

}  // namespace

// The library maps its file, so it gets a private copy: one that is overwritten in place would end the process.
LoadedTable ReadMaxMind(std::string_view bytes) {
  const int copy = memfd_create("maxmind", MFD_CLOEXEC);
  if (copy < 0) return absl::ErrnoToStatus(errno, "copying it to memory");
  const absl::Cleanup closing = [copy] { close(copy); };
  if (std::cmp_not_equal(write(copy, bytes.data(), bytes.size()), bytes.size())) {
    return absl::ResourceExhaustedError("there is no memory for it");
  }
  MMDB_s database{};
  const int error = MMDB_open(absl::StrCat("/proc/self/fd/", copy).c_str(), MMDB_MODE_MMAP, &database);
  if (error == MMDB_SUCCESS) return std::make_shared<MaxMindTable>(database);
  return absl::InvalidArgumentError(absl::StrCat("it is not a whole MaxMind database: ", MMDB_strerror(error)));
}

}  // namespace oncelog::tables
