oncelog_proto(storage)
