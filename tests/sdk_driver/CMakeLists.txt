add_executable(sdk_driver main.cc)
target_compile_options(sdk_driver PRIVATE -O0)
target_link_libraries(sdk_driver PRIVATE oncelog_options oncelog::sdk)
set_target_properties(sdk_driver PROPERTIES CXX_STANDARD 17)
