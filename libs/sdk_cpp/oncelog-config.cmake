# Read by find_package(oncelog). Defines oncelog::sdk.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(SQLite3)
find_dependency(CURL)
find_dependency(ZLIB)

if(NOT TARGET oncelog::sqlite)
  add_library(oncelog::sqlite INTERFACE IMPORTED)
  target_link_libraries(oncelog::sqlite INTERFACE ${SQLite3_LIBRARIES})
endif()
include(${CMAKE_CURRENT_LIST_DIR}/oncelog-targets.cmake)
