oncelog_library(Threads::Threads absl::statusor absl::strings absl::str_format absl::time
  absl::flat_hash_map absl::flat_hash_set absl::random_random absl::cleanup simdjson::simdjson PkgConfig::xxhash PkgConfig::lz4)
