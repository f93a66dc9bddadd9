oncelog_test(oncelog_dedup)
