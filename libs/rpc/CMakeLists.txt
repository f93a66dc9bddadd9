oncelog_library(oncelog_event gRPC::grpc++ gRPC::grpc++_reflection)
