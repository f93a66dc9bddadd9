// A file's bytes as JSON members, each with a comma after it, and as text for messages.
#pragma once

#include <string>
#include <string_view>

namespace oncelog::importer {

// `"name":`
std::string KeyFor(std::string_view name);
// Appends nothing for an empty `bytes`. A byte that is not UTF-8 becomes the text \xHH, so that nothing is lost.
void AppendTextMember(std::string& out, std::string_view key, std::string_view bytes);
// Ends an object whose members have been appended, as a member itself.
void CloseMember(std::string& out);

// `bytes` as UTF-8 that is safe on a terminal.
std::string Printable(std::string_view bytes);
// Their start, likewise and in quotes.
std::string Quoted(std::string_view bytes);

}  // namespace oncelog::importer
