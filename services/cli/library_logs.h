#pragma once

namespace oncelog::cli {

// Turns the warnings and errors of gRPC and protobuf into structured log lines, and drops their chatter. Call it once.
void AdoptLibraryLogs();

}  // namespace oncelog::cli
