oncelog_test(oncelog_event)
