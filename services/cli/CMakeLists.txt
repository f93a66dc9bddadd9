oncelog_library(oncelog_access oncelog_admin oncelog_fanout oncelog_filter oncelog_flow oncelog_monitor oncelog_replayer
  oncelog_strategy oncelog_archiver oncelog_aggregate oncelog_console oncelog_importer oncelog_catalog oncelog_preview
  oncelog_registry CURL::libcurl absl::log_globals absl::log_initialize absl::log_sink_registry)

file(GLOB commands CONFIGURE_DEPENDS commands/*.cc)
add_executable(oncelog main.cc ${commands})
target_link_libraries(oncelog PRIVATE oncelog_cli CLI11::CLI11)
# CLI11 compiles much sooner this way. Not -O0: the linker takes this unit's copy of each shared inline function.
target_compile_options(oncelog PRIVATE -O1)
