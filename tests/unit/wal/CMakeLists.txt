oncelog_test(oncelog_wal)
