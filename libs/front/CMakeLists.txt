oncelog_library(oncelog_http oncelog_rpc oncelog_tracking oncelog_metrics oncelog_ingest_proto PkgConfig::deflate
  oncelog_config oncelog_browser_sdk_assets re2::re2)
