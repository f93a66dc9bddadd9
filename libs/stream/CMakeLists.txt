find_package(Crc32c CONFIG REQUIRED)
oncelog_library(oncelog_base Crc32c::crc32c PkgConfig::rdkafka RocksDB::rocksdb-shared)
