oncelog_library(oncelog_base PkgConfig::rdkafka PkgConfig::lz4 RocksDB::rocksdb-shared)
