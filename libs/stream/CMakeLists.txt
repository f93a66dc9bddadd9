oncelog_library(oncelog_base absl::crc32c PkgConfig::rdkafka PkgConfig::lz4 RocksDB::rocksdb-shared)
