oncelog_test(oncelog_front)
