oncelog_library(oncelog_base)
oncelog_module(RocksDB::rocksdb-shared)
