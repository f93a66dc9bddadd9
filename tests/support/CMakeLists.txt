oncelog_library(oncelog_base Catch2::Catch2)
target_include_directories(oncelog_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(oncelog_support PUBLIC ONCELOG_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
