#include "json.h"

#include <mutex>

#include "sqlite.h"

namespace oncelog::sdk::json {
namespace {

struct Reader {
  std::mutex mutex;
  Database database{":memory:"};
};

// Never destroyed, since a client may be a static object that outlives it.
Reader& TheReader() {
  static auto* const reader = new Reader;
  return *reader;
}

template <typename... Args>
std::string Evaluate(std::string_view sql, const Args&... args) {
  const std::scoped_lock lock(TheReader().mutex);
  return TheReader().database.Text(sql, args...);
}

}  // namespace

void AppendString(std::string& out, std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  out += '"';
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20) {
      out.append("\\u00").append({kHex[byte >> 4], kHex[byte & 15]});
    } else {
      if (c == '"' || c == '\\') out += '\\';
      out += c;
    }
  }
  out += '"';
}

void AppendMember(std::string& out, std::string_view name, std::string_view text) {
  if (text.empty()) return;
  out.append(",\"").append(name).append("\":");
  AppendString(out, text);
}

std::optional<std::string> Object(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return std::nullopt;  // SQLite would stop reading there.
  std::string compact = Evaluate("SELECT CASE WHEN json_valid(?1) THEN json(?1) END", text);
  if (compact.empty() || compact.front() != '{') return std::nullopt;
  return compact;
}

std::string At(std::string_view object, std::string_view path) {
  return Evaluate("SELECT json_extract(?, ?)", object, path);
}

std::vector<std::pair<std::string, std::string>> ObjectsIn(std::string_view object) {
  const std::scoped_lock lock(TheReader().mutex);
  std::vector<std::pair<std::string, std::string>> members;
  Rows rows = TheReader().database.Query("SELECT key, value FROM json_each(?) WHERE type = 'object'", object);
  while (rows.Next()) members.emplace_back(rows.Text(0), rows.Text(1));
  return members;
}

std::string Merge(std::string_view object, std::string_view patch) {
  return Evaluate("SELECT json_patch(?, ?)", object, patch);
}

}  // namespace oncelog::sdk::json
