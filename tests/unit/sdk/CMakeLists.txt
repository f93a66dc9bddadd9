oncelog_test(oncelog::sdk)
