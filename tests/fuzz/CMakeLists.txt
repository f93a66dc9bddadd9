oncelog_library(oncelog_support oncelog_block oncelog_config oncelog_dedup oncelog_front oncelog_importer
                oncelog_strategy oncelog_wal)

# Compiled in every build, so that it is linted; only Clang has the library to link it with.
add_library(fuzzer_main OBJECT main.cc)
target_link_libraries(fuzzer_main PUBLIC oncelog_fuzz)
if(ONCELOG_FUZZER)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzzer_main ${resources}/lib/linux/libclang_rt.fuzzer_no_main-x86_64.a)
endif()
