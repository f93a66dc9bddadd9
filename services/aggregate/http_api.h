#pragma once

#include "aggregate/desk.h"
#include "aggregate/replica.h"
#include "http/router.h"

namespace oncelog::aggregate {

// The paths under /v1/aggregates, for as long as it lives.
class HttpApi {
 public:
  HttpApi(http::Router& router, stream::Log& log, const Replicas& replicas);

 private:
  void Get(const http::Request& request, http::Reply reply);
  void Delete(const http::Request& request, http::Reply reply);

  stream::Log& log_;
  const Replicas& replicas_;
  Desk desk_;
  std::vector<http::Router::Registration> routes_;
};

}  // namespace oncelog::aggregate
