add_executable(feed_bench main.cc)
target_link_libraries(feed_bench PRIVATE oncelog_base oncelog_strategy_proto CURL::libcurl)
