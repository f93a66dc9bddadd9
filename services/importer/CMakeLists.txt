find_package(ZLIB REQUIRED)
oncelog_library(oncelog_config oncelog_csv oncelog_post oncelog_tracking re2::re2 ZLIB::ZLIB)
