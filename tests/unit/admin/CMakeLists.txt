oncelog_test(oncelog_admin)
