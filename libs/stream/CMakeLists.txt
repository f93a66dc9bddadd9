find_package(Crc32c CONFIG REQUIRED)
oncelog_library(oncelog_kv Crc32c::crc32c PkgConfig::rdkafka)
