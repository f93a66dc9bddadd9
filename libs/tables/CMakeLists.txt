find_package(Parquet CONFIG REQUIRED)
pkg_check_modules(pq REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(maxminddb REQUIRED IMPORTED_TARGET libmaxminddb)
oncelog_library(oncelog_csv oncelog_metrics Parquet::parquet_shared PkgConfig::pq PkgConfig::maxminddb
  re2::re2 utf8_range::utf8_validity)
