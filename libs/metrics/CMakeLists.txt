oncelog_library(oncelog_base prometheus-cpp::core)
