// What `oncelog check` does not show: an entry's header, and the cache. The rest is in tests/e2e/test_step*.py.
#include "absl/strings/str_cat.h"
#include "config/load.h"
#include "steps/chain.h"
#include "support/checks.h"
#include "tables/lru_cache.h"

namespace oncelog::steps {
namespace {

using testing::Must;

constexpr std::string_view kBody =
    R"({"type":"track","event":"Paid","userId":"ada","anonymousId":"anon","messageId":"m1","properties":{"n":"x"}})";

config::Flow FlowWith(std::string_view settings) {
  return Must(config::Parse(absl::StrCat("flows: [{name: f, ", settings, "}]"), "test.yaml")).config.flows.front();
}

class OneItem {
 public:
  explicit OneItem(std::string_view steps, std::string_view body = kBody)
      : chain_(Must(Plan::Load(FlowWith(absl::StrCat("steps: [", steps, "]"))))->MakeChain(Plan::Part::kBeforeJoin)),
        item_{.entry = {.name = "Paid", .user = "ada", .message_id = "m1", .body = body}} {
    Must(chain_->Run({&item_, 1}));
  }

  const Item* operator->() const { return &item_; }

 private:
  std::unique_ptr<Chain> chain_;
  Item item_;
};

TEST_CASE("the header follows the record") {
  const OneItem hashed("{hash: {fields: [userId, messageId], secret: 0123456789abcdef}}");
  CHECK(hashed->entry.user.size() == 64);
  CHECK(hashed->entry.body.contains(absl::StrCat(R"("userId":")", hashed->entry.user)));
  CHECK(hashed->entry.message_id.size() == 64);
  CHECK(OneItem("{remove: userId}")->entry.user == "anon");
  CHECK(OneItem("{pick: properties}")->entry.user.empty());
  CHECK(OneItem("{pick: properties}")->entry.message_id.empty());
  CHECK(OneItem("{normalise: {event: lower}}")->entry.name == "paid");
}

TEST_CASE("an item that is dropped or fails keeps its entry") {
  const OneItem failed("{remove: userId}, {cast: {properties.n: number}}");
  CHECK(failed->fate == Item::Fate::kFailed);
  CHECK(failed->entry.body == kBody);
  CHECK(failed->entry.user == "ada");
  CHECK(OneItem("{remove: userId}, {keep: exists(userId)}")->entry.body == kBody);
}

TEST_CASE("an item fails if no entry could hold the result") {
  const std::string full = absl::StrCat(R"({"a":")", std::string(event::kBodyBytesMax - 8, 'x'), R"("})");
  CHECK(OneItem("{default: {b: 1}}", full)->reason == "too_large");
  CHECK(OneItem("{rename: {a: userId}}", absl::StrCat(R"({"a":")", std::string(5000, 'x'), R"("})"))->reason ==
        "field_too_long");
  CHECK(OneItem("{remove: a}", R"({"a":1})")->reason == "nothing_left");
  CHECK(OneItem("{remove: a.secret}", R"({"a":{"x" 1,"secret":2}})")->reason == "invalid_json");
}

TEST_CASE("a flow differs by its steps, but not by its tests") {
  const config::Flow flow = FlowWith("steps: [{remove: a}]");
  CHECK(flow != FlowWith("steps: [{remove: b}]"));
  CHECK(flow == FlowWith("steps: [{remove: a}], tests: [{name: t, events: [{}], expect: []}]"));
  CHECK(Must(Plan::Load(flow))->MakeChain(Plan::Part::kFromJoin) == nullptr);
}

TEST_CASE("the cache keeps what was used last, within its budget") {
  tables::LruCache<int> cache(3500);
  for (const std::string_view key : {"a", "b", "c"}) cache.Put(key, 1, 1000);
  REQUIRE(cache.Find("a") != nullptr);
  cache.Put("d", 2, 1000);
  cache.Put("d", 3, 1000);
  CHECK(cache.Find("b") == nullptr);
  CHECK(cache.Find("a") != nullptr);
  CHECK(cache.Find("c") != nullptr);
  CHECK(*cache.Find("d") == 3);
}

}  // namespace
}  // namespace oncelog::steps
