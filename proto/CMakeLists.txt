oncelog_proto(storage)
oncelog_proto(admin GRPC)
oncelog_proto(ingest GRPC)
