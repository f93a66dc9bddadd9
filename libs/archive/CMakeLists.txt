find_package(Arrow CONFIG REQUIRED)
find_package(Parquet CONFIG REQUIRED)

oncelog_proto(archive)
oncelog_library(oncelog_config oncelog_record oncelog_tracking oncelog_archive_proto)
oncelog_module(Parquet::parquet_shared Arrow::arrow_shared)
