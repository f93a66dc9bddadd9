#include <random>

#include "fixture.h"
#include "reference.h"

namespace oncelog::tracking {
namespace {

// JSON as a client might send it, and as it must be stored.
struct Spelling {
  std::string sent;
  std::string stored;
};

class Generator {
 public:
  explicit Generator(int seed) : random_(seed), loose_(seed % 2 == 0), faulty_(seed % 3 == 0) {}

  std::size_t Below(std::size_t bound) { return random_() % bound; }
  std::string_view OneOf(std::initializer_list<std::string_view> choices) {
    return choices.begin()[Below(choices.size())];
  }

  void AppendValue(Spelling& out, int depth) {
    const std::size_t kind = Below(depth > 4 ? 3 : 5);
    if (kind == 0) {
      Put(out, OneOf({"null", "true", "false", "0", "-1.50", "2E-3", "18446744073709551615", "-9223372036854775808"}));
    } else if (kind == 1 && faulty_) {
      out.sent += OneOf({"NaN", "Infinity", "-Infinity"});
      out.stored += "null";
    } else if (kind < 3) {
      AppendString(out);
    } else {
      AppendContainer(out, depth, kind == 3);
    }
  }

 private:
  void Put(Spelling& out, std::string_view token) {
    out.sent += token;
    out.stored += token;
    if (loose_) out.sent += OneOf({"", "", " ", "\r\n\t"});
  }

  void AppendString(Spelling& out) {
    Spelling text{"\"", "\""};
    for (std::size_t left = Below(6); left > 0; --left) {
      const std::string_view piece =
          OneOf({"a", " ", "é", "😀", "\\\\", "\\\"", "\\n", "\\ud83d\\ude00", "NaN", "{[,:"});
      absl::StrAppend(&text.sent, piece, faulty_ ? "\\udc00\xFF" : "");
      absl::StrAppend(&text.stored, piece, faulty_ ? "\\ufffd\uFFFD" : "");
    }
    out.sent += text.sent;
    out.stored += text.stored;
    Put(out, "\"");
  }

  void AppendContainer(Spelling& out, int depth, bool object) {
    Put(out, object ? "{" : "[");
    for (std::size_t left = Below(4); left > 0; --left) {
      if (object) {
        AppendString(out);
        Put(out, ":");
      }
      AppendValue(out, depth + 1);
      if (left > 1) Put(out, ",");
    }
    Put(out, object ? "}" : "]");
  }

  std::mt19937 random_;
  bool loose_;
  bool faulty_;
};

Spelling AnyValue(Generator& generator) {
  Spelling value;
  generator.AppendValue(value, 0);
  return value;
}

TEST_CASE("any value is stored as it was spelled, less white space and faults") {
  Access access;
  access.arrival.from_device = true;
  for (int seed = 0; seed < 1500; ++seed) {
    Generator generator(seed);
    const Spelling own = AnyValue(generator);
    const Spelling nested = AnyValue(generator);
    const Spelling shared = AnyValue(generator);
    const Stored stored = access.One(Track(absl::StrCat(R"(,"p":)", own.sent, R"(,"context":{"a":)", nested.sent, "}")),
                                     absl::StrCat(R"(,"context":{"b":)", shared.sent, "}"));
    CAPTURE(seed, stored.record);
    REQUIRE(stored.record.contains(absl::StrCat(R"("p":)", own.stored, ",")));
    REQUIRE(stored.record.contains(absl::StrCat(R"({"a":)", nested.stored, R"(,"b":)", shared.stored, R"(,"ip":)")));
    REQUIRE(stored["/p"] == ReferenceAt(own.stored, ""));
  }
}

TEST_CASE("a damaged body is refused or gives valid records, and agrees with a plain parse where that succeeds") {
  int refused = 0;
  int valid = 0;
  int mended = 0;
  for (int seed = 0; seed < 6000; ++seed) {
    Generator generator(seed);
    const std::string event = Track(absl::StrCat(R"(,"p":)", AnyValue(generator).sent, R"(,"context":{"a":[1]})"));
    std::string body = absl::StrCat(R"({"batch":[)", event, ",", event, "]}");
    for (std::size_t left = 1 + generator.Below(2); left > 0; --left) {
      body.replace(generator.Below(body.size()), generator.Below(3),
                   generator.OneOf({"", "\"", "\\", ",", ":", "{", "}", "[", "]", " ", "x", "\n", "\xC3", "\"a\""}));
    }
    CAPTURE(seed, body);
    const auto stored = Access().TryBody(body);
    const bool is_batch = ReferenceAt(body, "/batch").value_or("").starts_with('[');
    REQUIRE((stored.ok() || !is_batch));
    ++(stored.ok() ? (is_batch ? valid : mended) : refused);  // NOLINT(readability-avoid-nested-conditional-operator)
    for (std::size_t i = 0; stored.ok() && i < stored->size(); ++i) {
      const Stored& one = (*stored)[i];
      CAPTURE(one.record);
      REQUIRE(one["/source"] == R"("shop")");
      if (!is_batch) continue;
      REQUIRE(one.reason != "invalid_json");
      REQUIRE(one[one.reason.empty() ? "/p" : "/event/p"] ==
              ReferenceAt(body, absl::StrCat("/batch/", i, "/p")).value_or("absent"));
    }
  }
  CHECK(std::min({refused, valid, mended}) > 100);
}

}  // namespace
}  // namespace oncelog::tracking
