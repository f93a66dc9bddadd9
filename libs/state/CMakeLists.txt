oncelog_library(oncelog_stage RocksDB::rocksdb-shared)
