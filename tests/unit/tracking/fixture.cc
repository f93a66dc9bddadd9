#include "fixture.h"

#include "event/record.h"
#include "reference.h"
#include "tracking/parser.h"

namespace oncelog::tracking {

std::string Stored::operator[](std::string_view pointer) const {
  return ReferenceAt(record, pointer).value_or("absent");
}

absl::StatusOr<std::vector<Stored>> Access::Store(const absl::StatusOr<const Upload*>& upload) const {
  RETURN_IF_ERROR(upload.status());
  std::vector<Outcome> outcomes;
  ASSIGN_OR_RETURN(const std::string entries, Encode(**upload, arrival, limits, outcomes));
  std::vector<Stored> all;
  std::string_view rest = entries;
  for (const Outcome& outcome : outcomes) {
    event::Entry entry;
    REQUIRE(event::TakeEntry(rest, entry));
    REQUIRE((entry.fingerprint == outcome.fingerprint && entry.dead() != outcome.reason.empty()));
    Stored& stored = all.emplace_back("", event::ToHex(entry.fingerprint), std::string(outcome.reason),
                                      std::string(entry.name), std::string(entry.user));
    if (entry.dead()) {
      event::AppendDeadLetter(stored.record, entry, "");
    } else {
      event::AppendQueueRecord(stored.record, entry);
    }
    REQUIRE_FALSE(stored.record.contains('\n'));
  }
  REQUIRE(rest.empty());
  return all;
}

absl::StatusOr<std::vector<Stored>> Access::TryBody(std::string_view batch_body) const {
  return Store(Parser::OfThisThread().ParseBatch(batch_body, limits.nesting));
}

std::vector<Stored> Access::Batch(std::string_view events, std::string_view beside) const {
  return testing::Must(TryBody(absl::StrCat(R"({"batch":[)", events, "]", beside, "}")));
}

Stored Access::One(std::string_view event, std::string_view beside) const {
  const std::vector<Stored> stored = Batch(event, beside);
  REQUIRE(stored.size() == 1);
  return stored.front();
}

std::string Track(std::string_view more) {
  return absl::StrCat(R"({"type":"track","userId":"u-1","event":"Clicked")", more, "}");
}

}  // namespace oncelog::tracking
