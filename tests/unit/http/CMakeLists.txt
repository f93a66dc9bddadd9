oncelog_test(oncelog_http)
