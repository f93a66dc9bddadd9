oncelog_library(Threads::Threads absl::statusor absl::strings absl::str_format absl::time
  absl::flat_hash_map absl::flat_hash_set absl::random_random absl::cleanup simdjson::simdjson PkgConfig::xxhash PkgConfig::lz4
  ${CMAKE_DL_LIBS})
# Modules link it too.
set_target_properties(oncelog_base PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(oncelog_base PRIVATE -fno-semantic-interposition)
