// The native end of libs/sdk_browser/src/bridge.ts.
#include "engine.h"
#include "json.h"

namespace oncelog::sdk {
namespace {

constexpr std::size_t kMaxMessageBytes = 2 << 20;

std::optional<Properties> PropertiesAt(std::string_view message, std::string_view path) {
  const std::string text = json::At(message, path);
  return text.empty() ? Properties() : Properties::FromJson(text);
}

Priority PriorityIn(std::string_view message) {
  const std::string priority = json::At(message, "$.priority");
  if (priority == "high") return Priority::kHigh;
  return priority == "low" ? Priority::kLow : Priority::kNormal;
}

// A web page cannot name a native page's key.
std::string WebKeyIn(std::string_view message) { return "web:" + json::At(message, "$.key"); }

}  // namespace

Result Client::HandleBridgeMessage(std::string_view message) {
  if (engine_->IsInherited()) return Result::kInvalid;
  if (message.size() > kMaxMessageBytes) return Result::kTooLarge;
  if (!json::Object(message) || json::At(message, "$.version") != "1") return Result::kInvalid;
  const std::string call = json::At(message, "$.call");
  const std::string name = json::At(message, "$.name");
  const std::optional<Properties> properties = PropertiesAt(message, "$.properties");
  const std::optional<Properties> params = PropertiesAt(message, "$.params");
  if (!properties || !params) return Result::kInvalid;

  if (call == "track") return Track(name, *properties, PriorityIn(message));
  if (call == "identify") return Identify(name, *properties);
  if (call == "expose") return Expose(name, *properties);
  if (call == "pass") return PassParams(*properties);
  if (call == "reset") return Reset();
  if (call == "optOut") return OptOut();
  if (call == "optIn") return OptIn();
  if (call == "upload") {
    Flush(Millis(0));
    return Result::kOk;
  }
  const Page page{name, WebKeyIn(message), properties->ToJson(), params->ToJson(), "", "", true};
  if (call == "enter") return engine_->Record([&](Recorder& recorder) { return recorder.Enter(page); });
  if (call == "resume") return engine_->Record([&](Recorder& recorder) { return recorder.Resume(page.key); });
  return Result::kInvalid;
}

}  // namespace oncelog::sdk
