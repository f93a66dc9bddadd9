// docs/strategy.md explains each setting.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/clock.h"
#include "config/common.h"
#include "event/selection.h"

namespace oncelog::config {

struct Access;

// `access.feed`: what access offers to strategy.
struct Feed {
  std::string token;
  std::uint64_t keep = 1 * kGiB;  // Of shipped log.
  int followers = 32;
};

// Whether access serves its disk log. Its gRPC port may be public, so that takes a token, or a loopback address.
bool ServesFollowers(const Access& access);

// How to call a gRPC server.
struct Dialing {
  std::string token;
  bool tls = false;
  std::string ca;                // The path of a PEM file. Empty: the system's authorities.
  std::string server_name;       // What the certificate must name. Empty: the host as written.
  bool any_certificate = false;  // No setting: for the file's own access, on loopback.

  friend bool operator==(const Dialing&, const Dialing&) = default;
};

struct Follow {
  std::vector<std::string> nodes;  // Empty: `access.grpc`.
  Dialing dialing;                 // With no token: `access.feed.token`.
  Duration refresh = 2s;
  Duration patience = 5min;
};

struct FeedToken {
  std::string name;
  std::string token;
  event::Selection scope;

  friend bool operator==(const FeedToken&, const FeedToken&) = default;
};

struct Push {
  std::string name;
  std::string address;
  Dialing dialing;
  event::Selection selection;
  std::string where;
  int batch = 500;
  Duration timeout = 2s;
  int attempts = 5;
  int breaker_failures = 5;
  Duration breaker_pause = 5s;

  friend bool operator==(const Push&, const Push&) = default;
};

struct Strategy {
  bool configured = false;  // Whether the file has the section.
  std::string grpc = "127.0.0.1:8082";
  Tls tls;
  int subscribers = 256;
  std::uint64_t buffer = 16 * kMiB;  // For each subscriber and each push.
  Follow follow;
  std::vector<FeedToken> tokens;
  std::vector<Push> push;
};

}  // namespace oncelog::config
