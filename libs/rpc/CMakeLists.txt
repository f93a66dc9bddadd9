oncelog_library(oncelog_event oncelog_health_proto OpenSSL::Crypto gRPC::grpc++ gRPC::grpc++_reflection)
