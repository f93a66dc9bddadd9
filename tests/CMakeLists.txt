find_package(Catch2 3 CONFIG REQUIRED)

oncelog_add_folders(tests)
oncelog_add_folders(tests/unit)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/strategy examples/strategy)
