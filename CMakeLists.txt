cmake_minimum_required(VERSION 3.28)
project(oncelog VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Where the modules are. As RPATH, since a RUNPATH does not hold when a sanitizer calls dlopen in the program's place.
set(CMAKE_BUILD_RPATH $ORIGIN/../lib ${PROJECT_BINARY_DIR}/lib)
add_link_options(LINKER:--disable-new-dtags)
option(ONCELOG_TESTS "Build the tests and benchmarks" ON)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(proto)
oncelog_add_folders(libs)
oncelog_add_folders(services)
if(ONCELOG_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
