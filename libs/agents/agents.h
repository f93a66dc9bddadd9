// What a User-Agent header says, by the rules of uap-core and crawler-user-agents. Each function compiles its rules
// when it is first called. Thread-safe.
#pragma once

#include <string>
#include <string_view>

namespace oncelog::agents {

// The part of `user_agent` that the rules are applied to.
inline std::string_view Judged(std::string_view user_agent) { return user_agent.substr(0, 1024); }

// A JSON object with `browser`, `os` and `device`.
std::string Describe(std::string_view user_agent);

bool IsCrawler(std::string_view user_agent);

}  // namespace oncelog::agents
