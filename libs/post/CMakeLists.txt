oncelog_library(oncelog_config CURL::libcurl)
