add_executable(sdk_bench main.cc)
target_link_libraries(sdk_bench PRIVATE oncelog_options oncelog::sdk)
set_target_properties(sdk_bench PROPERTIES CXX_STANDARD 17)
