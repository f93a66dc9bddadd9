oncelog_test(oncelog_csv)
