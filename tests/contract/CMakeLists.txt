oncelog_test(oncelog_rig)
