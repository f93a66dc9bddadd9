oncelog_library(oncelog_event OpenSSL::Crypto gRPC::grpc++ gRPC::grpc++_reflection)
