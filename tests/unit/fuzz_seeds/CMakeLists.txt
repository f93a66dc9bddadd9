oncelog_test(oncelog_fuzz)
