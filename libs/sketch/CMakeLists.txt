find_path(DATASKETCHES_INCLUDE_DIR hll.hpp PATH_SUFFIXES DataSketches REQUIRED)
oncelog_library(oncelog_base)
target_include_directories(oncelog_sketch SYSTEM PRIVATE ${DATASKETCHES_INCLUDE_DIR})
