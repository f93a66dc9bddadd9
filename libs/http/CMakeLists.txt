oncelog_library(oncelog_config OpenSSL::SSL CURL::libcurl)
target_include_directories(oncelog_http SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
