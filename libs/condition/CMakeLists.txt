oncelog_library(oncelog_base re2::re2)
