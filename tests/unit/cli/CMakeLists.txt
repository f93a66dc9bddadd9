oncelog_test(oncelog_cli)
