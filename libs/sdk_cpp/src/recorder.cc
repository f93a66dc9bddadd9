#include "recorder.h"

#include <cstdlib>
#include <utility>

#include "json.h"

namespace oncelog::sdk {
namespace {

constexpr std::string_view kPageLeft = "Page Left";
constexpr std::string_view kExposed = "Elements Exposed";
constexpr std::string_view kBackgrounded = "Application Backgrounded";
constexpr std::size_t kMaxExposures = 200;
constexpr std::size_t kMaxExposureBytes = 256 << 10;
constexpr std::size_t kMaxExposedIds = 10'000;

Rank RankOf(Priority priority) {
  if (priority == Priority::kHigh) return Rank::kHigh;
  return priority == Priority::kLow ? Rank::kLow : Rank::kNormal;
}

std::string TrackMembers(std::string_view event, std::string_view properties) {
  std::string members = R"("type":"track")";
  json::AppendMember(members, "event", event);
  members.append(R"(,"properties":)").append(properties);
  return members;
}

std::string NavigationMember(const Page& page) {
  std::string out = R"(,"navigation":{"params":)" + page.params;
  json::AppendMember(out, "page", page.name);
  json::AppendMember(out, "viewId", RandomId());
  json::AppendMember(out, "referrer", page.referrer);
  json::AppendMember(out, "referrer2", page.referrer2);
  return out + '}';
}

}  // namespace

Recorder::Recorder(const Options& options, std::function<Result(const Event*)> store)
    : options_(options),
      store_(std::move(store)),
      context_(R"(,"context":{"library":{"name":"oncelog-cpp","version":")" ONCELOG_SDK_VERSION R"("})") {
  std::string app;
  json::AppendMember(app, "name", options.app_name);
  json::AppendMember(app, "version", options.app_version);
  if (!app.empty()) context_ += R"(,"app":{)" + app.substr(1) + '}';
}

void Recorder::Become(Identity identity) {
  identity_ = std::move(identity);
  path_ = {};
  navigation_.clear();
  shown_since_.reset();
  exposed_.clear();
  exposures_.clear();
  exposure_count_ = 0;
}

Result Recorder::Track(std::string_view event, std::string_view properties, Priority priority) {
  if (event.empty()) return Result::kInvalid;
  return Record({event, TrackMembers(event, properties), priority});
}

Result Recorder::TrackFor(std::string_view user, std::string_view event, std::string_view properties,
                          Priority priority) {
  if (user.empty() || event.empty()) return Result::kInvalid;
  return Record({event, TrackMembers(event, properties), priority, user});
}

Result Recorder::Identify(std::string_view user, std::string_view traits) {
  if (user.empty()) return Result::kInvalid;
  identity_.user = user;
  return Record({"$identify", std::string(R"("type":"identify","traits":)").append(traits)});
}

Result Recorder::Reset() {
  identity_.user.clear();
  identity_.session.clear();
  return Result::kOk;
}

std::string Recorder::DropReport(std::string_view reason, std::int64_t count) {
  const Properties properties{{"reason", reason}, {"count", count}};
  return Compose({kDropReport, TrackMembers(kDropReport, properties.ToJson())}, 1);
}

Result Recorder::Record(const Call& call) {
  if (identity_.device.empty()) return Result::kOptedOut;
  const Moment now = Moment::Now();
  if (call.user.empty()) RenewSession(call.name, now);
  const Rule rule = policy_->RuleFor(call.name);
  if (!IsSampled(call.user.empty() ? identity_.device : call.user, rule.sample_rate)) return store_(nullptr);
  const std::string json = Compose(call, rule.sample_rate);
  const Event event{rule.rank.value_or(RankOf(call.priority)), now, call.name, json};
  return store_(&event);
}

std::string Recorder::Compose(const Call& call, double sample_rate) {
  const bool own = call.user.empty();
  std::string out;
  out.reserve(call.members.size() + context_.size() + navigation_.size() + 256);
  out.append("{").append(call.members);
  out.append(R"(,"messageId":")").append(id_prefix_).append(std::to_string(next_id_++)).append("\"");
  json::AppendMember(out, "userId", own ? identity_.user : call.user);
  if (own) json::AppendMember(out, "anonymousId", identity_.device);
  out += context_;
  if (own) {
    json::AppendMember(out, "sessionId", identity_.session);
    out += navigation_;
  }
  if (sample_rate < 1) out.append(R"(,"sampleRate":)").append(Value(sample_rate).json());
  out += "}}";
  return out;
}

void Recorder::RenewSession(std::string_view name, const Moment& now) {
  // These close a stay that may have been idle, so they belong to the session that it began in.
  const bool passive = name == kPageLeft || name == kExposed || name == kBackgrounded;
  if (passive && !identity_.session.empty()) return;
  if (identity_.session.empty() || std::abs(now.wall_ms - identity_.active_ms) >= options_.session_timeout.count()) {
    identity_.session = RandomId();
  }
  identity_.active_ms = now.wall_ms;
}

Result Recorder::Enter(Page page) {
  if (page.name.empty()) return Result::kInvalid;
  // Systems tell a page that it is shown each time the app returns, which is no new view.
  const Page* current = path_.current();
  if (current && !page.web && current == path_.Find(page.key) && current->name == page.name) return Result::kOk;
  Leave();
  path_.Enter(std::move(page));
  return Arrive();
}

Result Recorder::GoBack() {
  if (!path_.CanGoBack()) return Result::kInvalid;
  Leave();
  path_.GoBack();
  return Arrive();
}

Result Recorder::Resume(std::string_view key) {
  const Page* page = path_.Find(key);
  return page && page != path_.current() ? Enter(*page) : Result::kOk;
}

Result Recorder::Pass(std::string_view params) {
  return json::Object(params) && path_.Pass(params) ? Result::kOk : Result::kInvalid;
}

Result Recorder::Arrive() {
  const Page& page = *path_.current();
  navigation_ = NavigationMember(page);
  exposed_.clear();
  if (foreground_) shown_since_ = Steady::now();
  std::string members = page.web ? R"("type":"page")" : R"("type":"screen")";
  json::AppendMember(members, "name", page.name);
  return Record({page.web ? "$page" : "$screen", members + R"(,"properties":)" + page.properties});
}

Result Recorder::Expose(std::string_view id, std::string_view properties) {
  if (id.empty()) return Result::kInvalid;
  if (exposed_.size() >= kMaxExposedIds) exposed_.clear();
  if (!exposed_.emplace(id).second) return Result::kOk;
  if (exposures_.size() + properties.size() > kMaxExposureBytes) SendExposures();
  exposures_.append(exposures_.empty() ? "" : ",").append(R"({"id":)");
  json::AppendString(exposures_, id);
  exposures_.append(R"(,"properties":)").append(properties).append("}");
  if (++exposure_count_ >= kMaxExposures || exposures_.size() > kMaxExposureBytes) return SendExposures();
  return Result::kOk;
}

Result Recorder::SendExposures() {
  if (std::exchange(exposure_count_, 0) == 0) return Result::kOk;
  return Track(kExposed, R"({"elements":[)" + std::exchange(exposures_, "") + "]}");
}

Result Recorder::Leave() {
  SendExposures();
  if (!shown_since_) return Result::kOk;
  const auto stay = std::chrono::duration_cast<Millis>(Steady::now() - *shown_since_);
  shown_since_.reset();
  return Track(kPageLeft, Properties{{"durationMs", stay.count()}}.ToJson());
}

void Recorder::SetForeground(bool foreground) {
  if (std::exchange(foreground_, foreground) == foreground) return;
  if (!foreground) Leave();
  if (foreground && path_.current()) shown_since_ = Steady::now();
  if (options_.lifecycle_events) Track(foreground ? "Application Foregrounded" : kBackgrounded, "{}");
}

}  // namespace oncelog::sdk
