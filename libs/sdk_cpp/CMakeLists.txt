# Part of the oncelog tree, and also a project of its own that uses nothing outside this folder.
cmake_minimum_required(VERSION 3.21...3.31)
project(oncelog_sdk VERSION 0.1.0 LANGUAGES CXX)

find_package(Threads REQUIRED)
find_package(SQLite3 3.35 REQUIRED)
find_package(CURL 7.66 REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
add_library(oncelog_sdk ${sources})
add_library(oncelog::sdk ALIAS oncelog_sdk)
set_target_properties(oncelog_sdk PROPERTIES EXPORT_NAME sdk CXX_STANDARD 17 POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(oncelog_sdk PUBLIC cxx_std_17)
target_compile_options(oncelog_sdk PRIVATE -Wall -Wextra)
target_compile_definitions(oncelog_sdk PRIVATE ONCELOG_SDK_VERSION="${PROJECT_VERSION}")
target_include_directories(oncelog_sdk PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# CMake's own target for SQLite changes its name between versions, so the package defines one.
target_include_directories(oncelog_sdk SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
target_link_libraries(oncelog_sdk PRIVATE Threads::Threads CURL::libcurl ZLIB::ZLIB
  $<BUILD_INTERFACE:${SQLite3_LIBRARIES}> $<INSTALL_INTERFACE:oncelog::sqlite>)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/oncelog)
write_basic_package_version_file(oncelog-config-version.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS oncelog_sdk EXPORT oncelog-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT oncelog-targets NAMESPACE oncelog:: DESTINATION ${package_dir})
install(FILES oncelog-config.cmake ${PROJECT_BINARY_DIR}/oncelog-config-version.cmake DESTINATION ${package_dir})
