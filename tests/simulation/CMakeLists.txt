add_library(simulation OBJECT simulation_test.cc)
target_link_libraries(simulation PUBLIC oncelog_rig Catch2::Catch2WithMain)
target_compile_options(simulation PRIVATE -O1)

add_executable(simulation_test)
target_link_libraries(simulation_test PRIVATE simulation)
add_test(NAME simulation COMMAND simulation_test)

# The same simulation with one safeguard broken, which must then fail. The changed copy of `source` is linked ahead of
# the library that holds the original.
function(expect_failure_without name source safeguard replacement)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${source})
  cmake_path(GET source PARENT_PATH folder)
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/${source} DIRECTORY ${PROJECT_SOURCE_DIR}/${folder}
    PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  file(READ ${PROJECT_SOURCE_DIR}/${source} original)
  string(REPLACE "${safeguard}" "${replacement}" broken "${original}")
  if(broken STREQUAL original)
    message(SEND_ERROR "${source} no longer has: ${safeguard}")
  endif()
  file(CONFIGURE OUTPUT without_${name}.cc CONTENT "${broken}" @ONLY)
  add_executable(simulation_without_${name} ${CMAKE_CURRENT_BINARY_DIR}/without_${name}.cc)
  target_compile_options(simulation_without_${name} PRIVATE -O0 -w)
  target_link_libraries(simulation_without_${name} PRIVATE simulation)
  add_test(NAME simulation_fails_without_${name} COMMAND simulation_without_${name} --abort)
  set_tests_properties(simulation_fails_without_${name} PROPERTIES PASS_REGULAR_EXPRESSION "replay with ONCELOG_SEED")
endfunction()

expect_failure_without(fsync libs/wal/disk_log.cc
  "file_->Sync()" "absl::OkStatus()")
expect_failure_without(folder_sync libs/wal/segments.cc
  "files_.SyncFolder(folder_)" "absl::OkStatus()")
expect_failure_without(rewind libs/stage/loop.cc
  "return writer_->Commit(batch)" "return writer_->Commit(batch), absl::OkStatus()")
expect_failure_without(commit_before_store services/filter/memory.cc
  "  added_.clear();" "  added_.clear(); store_->Flush(store_->flushed_through().value_or(0)).IgnoreError();")
expect_failure_without(proof_of_ownership services/filter/memory.cc
  "task_->CommitAgain();" "return FlushIfDue();")
expect_failure_without(handover_at_split services/filter/heritage.cc
  "if (!HasHandedOver(parent, partition_))" "if (false)")
