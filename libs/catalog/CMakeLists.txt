find_package(RapidJSON CONFIG REQUIRED)
oncelog_library(oncelog_stream oncelog_topology oncelog_config oncelog_tracking oncelog_metrics)
target_link_libraries(oncelog_catalog PRIVATE RapidJSON re2::re2 yaml-cpp::yaml-cpp)
