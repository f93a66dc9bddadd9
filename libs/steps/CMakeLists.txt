pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
oncelog_library(oncelog_agents oncelog_condition oncelog_event oncelog_http oncelog_tables oncelog_tracking
  OpenSSL::Crypto PkgConfig::utf8proc utf8_range::utf8_validity)
