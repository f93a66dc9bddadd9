#include "console/service.h"

#include <atomic>

#include "absl/strings/str_cat.h"
#include "console/cohorts.h"
#include "console/editor.h"
#include "console/letters.h"
#include "console/page.h"
#include "console/pipeline.h"
#include "console/tracer.h"
#include "console/traffic.h"
#include "console/watched_log.h"
#include "http/router.h"

namespace oncelog::console {
namespace {

using Needs = http::Router::Needs;

constexpr Duration kIdleTime = 30s;

// A lane with a state that is made for the first request, and dropped when requests stop or the log fails.
template <class State>
class Desk {
 public:
  using Handler = std::function<Answer(State&, const http::Request&)>;

  explicit Desk(std::function<std::shared_ptr<State>()> make) : make_(std::move(make)) {}

  http::Handler Serving(Handler handler) {
    return [this, handler = std::move(handler)](http::Request& request, http::Reply reply) {
      lane_.Submit([this, handler, request] { return Serve(handler, request); }, std::move(reply));
    };
  }

 private:
  Answer Serve(const Handler& handler, const http::Request& request) {
    if (!state_) state_ = make_();
    Answer answer = handler(*state_, request);
    if (!answer.ok() && !absl::IsInvalidArgument(answer.status()) && !absl::IsAborted(answer.status())) state_.reset();
    return answer;
  }

  std::function<std::shared_ptr<State>()> make_;
  std::shared_ptr<State> state_;
  Lane lane_{kIdleTime, [this] { state_.reset(); }};
};

http::Handler AtOnce(std::function<Answer(const http::Request&)> handler) {
  return
      [handler = std::move(handler)](http::Request& request, http::Reply reply) { reply(Respond(handler(request))); };
}

class Console final : public runtime::Service {
 public:
  explicit Console(const runtime::Context& context) : context_(context) {
    Reload(context.config);
    if (context.config.admin.http.empty()) return;
    routes_.push_back(context.admin_routes->Add(
        {.method = "GET", .prefix = "/", .needs = Needs::kNothing, .handler = [](http::Request& request, auto reply) {
           reply(ServeAsset(request.Path()));
         }}));
    AddPipeline();
    AddCatalog();
    AddEvents();
  }

  void Reload(const config::Config& config) override { config_ = std::make_shared<const config::Config>(config); }

  // The members' destructors wait for the threads, which end at their next read.
  void Drain(SteadyTime /*deadline*/) override {
    routes_.clear();
    stopping_ = true;
  }

 private:
  void Add(std::string method, std::string_view path, Needs needs, http::Handler handler) {
    routes_.push_back(context_.admin_routes->Add({.method = std::move(method),
                                                  .prefix = absl::StrCat("/v1/console/", path),
                                                  .needs = needs,
                                                  .handler = std::move(handler)}));
  }
  void Read(std::string_view path, http::Handler handler) { Add("GET", path, Needs::kReadToken, std::move(handler)); }

  void AddPipeline() {
    const auto describe = [this](auto& state, const http::Request&) { return state.Describe(*config_.load()); };
    Read("install", AtOnce([this](const http::Request&) { return DescribeInstall(*config_.load()); }));
    Add("GET", "keys", Needs::kEditToken,
        AtOnce([this](const http::Request&) { return DescribeWriteKeys(*config_.load()); }));
    Read("pipeline", pipeline_.Serving(describe));
    Read("audit", balance_.Serving(describe));
    Read("grey", cohorts_.Serving([this](Pacer& pacer, const http::Request& request) {
      return pacer.Ask(request.target,
                       [&] { return CompareCohort(*log_, config_.load()->monitor, TextOf(request, "rule")); });
    }));
  }

  void AddCatalog() {
    Read("names", traffic_.Serving(&Traffic::Names));
    Read("inferred", traffic_.Serving(&Traffic::Inferred));
    Read("definition", editor_.Serving(GetEvent));
    Add("PUT", "definition", Needs::kEditToken, editor_.Serving(PutEvent));
    Add("DELETE", "definition", Needs::kEditToken, editor_.Serving(RemoveEvent));
    Read("policy", editor_.Serving(GetPolicy));
    Add("PUT", "policy", Needs::kEditToken, editor_.Serving(PutPolicy));
  }

  void AddEvents() {
    Read("events", traffic_.Serving(&Traffic::Events));
    Read("trace", AtOnce([this](const http::Request& request) { return tracer_.Ask(config_.load(), request); }));
    Read("letters", letters_.Serving([this](Pacer& pacer, const http::Request& request) {
      return pacer.Ask(request.target, [&] { return ListLetters(*log_, request); });
    }));
    Read("replay", AtOnce([this](const http::Request&) { return replayer_.Describe(); }));
    Add("POST", "replay", Needs::kEditToken,
        AtOnce([this](const http::Request& request) { return replayer_.Begin(config_.load(), request); }));
  }

  const runtime::Context& context_;
  std::atomic<std::shared_ptr<const config::Config>> config_;
  std::atomic<bool> stopping_ = false;
  std::unique_ptr<stream::Log> log_ = Watch(context_.log, [this](std::size_t) { return !stopping_; });

  // Each has a lane of its own, so that a slow view holds up no other.
  Desk<Pipeline> pipeline_{[this] { return std::make_shared<Pipeline>(*log_); }};
  Desk<Balance> balance_{[this] { return std::make_shared<Balance>(*log_); }};
  Desk<Traffic> traffic_{[this] { return std::make_shared<Traffic>(*log_, catalog::Catalog::Follow(context_.log)); }};
  Desk<catalog::Catalog> editor_{[this] { return catalog::Catalog::Follow(context_.log); }};
  Desk<Pacer> letters_{[] { return std::make_shared<Pacer>(); }};
  Desk<Pacer> cohorts_{[] { return std::make_shared<Pacer>(); }};
  Tracer tracer_{*log_};
  Replayer replayer_{context_.log};
  std::vector<http::Router::Registration> routes_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<runtime::Service>> Start(const runtime::Context& context) {
  return std::make_unique<Console>(context);
}

}  // namespace oncelog::console
