#include <random>
#include <set>

#include "absl/strings/str_cat.h"
#include "importer/family.h"
#include "importer/formats.h"
#include "support/checks.h"
#include "tracking/parser.h"

namespace oncelog::importer {
namespace {

using testing::Must;

constexpr std::string_view kCombinedLine =
    R"(10.0.0.1 - ann [17/May/2015:10:05:03 +0200] "GET /a HTTP/1.1" 200 5 "http://b/" "curl 8")";

void Ignore(std::string_view) {}

// The members of the first record's event, or its fault.
std::string FirstOf(const Format& format, std::string_view file) {
  csv::Lines lines;
  lines.Append(file);
  lines.End();
  const auto decoder = format.make_decoder();
  REQUIRE(Must(decoder->Next(lines)) != nullptr);
  std::string members;
  const std::optional<Fault> fault = decoder->Write(members);
  return fault ? "fault: " + fault->detail : members;
}

std::string PropertiesOf(const std::string& members) {
  constexpr std::string_view kStart = R"("properties":{)";
  const std::size_t at = members.find(kStart);
  return at == std::string::npos ? members
                                 : members.substr(at + kStart.size(), members.size() - at - kStart.size() - 2);
}

Format LogOf(std::string_view format) { return Must(LogFormat(format, Must(Mapping::Make({})), Ignore)); }

TEST_CASE("a log line is cut where its variables end") {
  const auto cases = std::to_array<std::array<std::string_view, 3>>({
      {"$remote_addr:$remote_port", "2001:db8::1:443", R"("remote_addr":"2001:db8::1","remote_port":443)"},
      {"$http_x_forwarded_for $status", "::1, 10.0.0.2 009 rt=1",
       R"("http_x_forwarded_for":"::1, 10.0.0.2","status":9,"extra":"rt=1")"},
      {"$upstream_response_time $pid", "0.1, - : 0.200 7",
       R"("upstream_response_time":0.3,"upstream_response_time_list":[0.1,null,0.200],"pid":7)"},
      {"$upstream_status, $pid", "502, 7", R"("upstream_status":502,"pid":7)"},
      {"$request $pid", "GET /a b HTTP/1.0 7",
       R"("request":"GET /a b HTTP/1.0","pid":7,"method":"GET","path":"/a b","protocol":"HTTP/1.0")"},
      {"$host$request_uri $a${b}", "h/p?q xy", R"("host":"h","request_uri":"/p?q","a_b":"xy","path":"/p","query":"q")"},
      {"$uri$is_args$args", "/p?q", R"("uri_is_args_args":"/p?q","path":"/p","query":"q")"},
      {R"("$a" "$b")", R"("\"x\\" "\x22\xC3\xA9\xE9a\q")", R"("a":"\"x\\","b":"\"é\\xE9a\\q")"},
      {R"(escape=none '"$a" "$b"')", R"("\x22"x" "y"z")", R"("a":"\\x22\"x","b":"y\"z")"},
      {"log_format f '$a\\t'  # first\n \"$b \\\"$a\\\"\";", "x\t- \"x\"", R"("a":"x")"},
      {"$status $pid", "2x0 7", "fault: At byte 1: expected a number for $status, but found `2x0 7`."},
      {"common", R"(host:80 10.0.0.1 - - [17/May/2015:10:05:03 +0200] "-" 400 -)",
       "fault: At byte 9: expected a name or - for $remote_ident, but found "
       "`10.0.0.1 - - [17/May/2015:10:05:03 +0200] \"-\" 400 -`."},
  });
  for (const auto& [format, line, properties] : cases) {
    CAPTURE(format, line);
    CHECK(PropertiesOf(FirstOf(LogOf(format), line)) == properties);
  }
  for (const char* format : {"", "$", "'$a", "combine"}) CHECK(!LogFormat(format, {}, Ignore).ok());
}

TEST_CASE("a format means the same however much of nginx.conf is pasted") {
  for (const char* pasted : {
           R"($pid "$a" vis-main $status)",
           R"($pid \"$a\" vis-main $status)",
           R"('$pid "$a" vis-main $status')",
           R"("$pid \"$a\" vis-main $status")",
           R"("$pid " '"$a" vis-main $status' ; # ours)",
           R"(main '$pid "$a" ' 'vis-main $status')",
           R"(main "$pid \"$a\" vis-main $status";)",
           R"(main escape=json '$pid "$a" vis-main ${status}';)",
           "# it's ours\r\n  log_format  main # 'why'\r\n\tescape=json\r\n '$pid \"$a\" '\r\n 'vis-main $status';\r\n",
           "log_format main '$pid \"$a\" vis-main $status';\n\n  access_log /var/log/nginx/access.log main;",
       }) {
    CAPTURE(std::string_view(pasted));
    CHECK(PropertiesOf(FirstOf(LogOf(pasted), R"(7 "x y" vis-main 200)")) == R"("pid":7,"a":"x y","status":200)");
  }
}

TEST_CASE("a line that is cut short, or fused with the next after its first dot, is no event") {
  const Format format = LogOf("combined");
  for (std::size_t cut = 1; cut < kCombinedLine.size(); ++cut) {
    const std::string_view start = kCombinedLine.substr(0, cut);
    CAPTURE(start);
    CHECK(FirstOf(format, start).starts_with("fault"));
    if (start.contains('.')) CHECK(FirstOf(format, absl::StrCat(start, kCombinedLine)).starts_with("fault"));
  }
  CHECK(FirstOf(format, absl::StrCat(kCombinedLine, " ", kCombinedLine)).starts_with("fault"));
}

TEST_CASE("whatever a line holds, its event is valid JSON, so that it cannot spoil its batch") {
  const Format format = LogOf(R"($remote_addr [$time_local] "$request" $status "$a" $upstream_response_time)");
  constexpr std::string_view kBytes = "\\\"x0u.,: -\t\x01\xC3\xA9";
  std::mt19937 random(3);
  int events = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string line = R"(::1 [17/May/2015:10:05:03 +0200] "GET /?a HTTP/1.1" 200 "\x22\u001F" 0.1, 0.2 : - more)";
    for (int edits = 0; edits < 2; ++edits) {
      const std::size_t at = random() % line.size();
      const std::size_t replaced = random() % 2;
      line.replace(at, replaced, 1, kBytes[random() % kBytes.size()]);
    }
    const std::string members = FirstOf(format, line);
    if (members.starts_with("fault")) continue;
    ++events;
    CAPTURE(line);
    const auto* upload = Must(tracking::Parser::OfThisThread().ParseEvent("{" + members + R"("z":0})", 64));
    REQUIRE(upload->events.front().flaw == tracking::Flaw::kNone);
  }
  CHECK(events > 500);
}

TEST_CASE("ids stay as earlier releases made them") {
  const Position position = Position::Start("").After(kCombinedLine);
  CHECK(event::ToHex(IdOf(position, 0)) == "f54d88af872189b7bfd9c31c10a0310d");
  CHECK(event::ToHex(IdOf(position, 1)) == "7605f441fb0f9d2a668229f8875fa438");
  CHECK(FirstOf(LogOf("combined"), kCombinedLine).contains(R"("anonymousId":"92fa0edd1d36c1fc")"));
}

TEST_CASE("a time is read only where it can mean one thing") {
  const TimeReader berlin = Must(TimeReader::Make("", "Europe/Berlin"));
  for (const char* text : {"2020-07-01T00:00:00Z", "2020-07-01 02:00", "2020/7/1 2:00:00", "30/Jun/2020:19:00:00 -0500",
                           "1593561600", "1593561600.000", "1593561600000", "1593561600000000000"}) {
    CAPTURE(text);
    CHECK(berlin.Read(text).transform(FormatTime) == "2020-07-01T00:00:00.000Z");
  }
  for (const char* text :
       {"01/07/2020", "20200701", "44013", "31/Jun/2020:19:00:00 -0500", "30/Jux/2020:19:00:00 -0500"}) {
    CHECK(!berlin.Read(text));
  }
  CHECK(!Must(TimeReader::Make("%d/%m/%Y", "UTC")).Read("01/07/20"));
}

TEST_CASE("a CSV cell is a number only where that loses nothing") {
  const Notify notify = Ignore;
  const auto typed = [&](std::string_view cell, Options options = {}) {
    options.event = "e";
    return PropertiesOf(
        FirstOf(CsvFormat(Must(Mapping::Make(options)), options, notify), absl::StrCat("user;v\nu;", cell)));
  };
  CHECK(typed("-1.50") == R"("v":-1.50)");
  CHECK(typed("1.234,5") == R"("v":1234.5)");
  CHECK(typed("1\u00A0234,5") == R"("v":1234.5)");
  CHECK(typed("1,234.5") == R"("v":1234.5)");
  CHECK(typed("1.2E+03") == R"("v":1.2E+03)");
  CHECK(typed("TRUE") == R"("v":true)");
  for (const char* text : {"007", "1e5", "null", "1.2.3", "-", "10.100.200.100"}) {
    CHECK(typed(text) == absl::StrCat(R"("v":")", text, "\""));
  }
  CHECK(typed("1,234").contains("--decimal"));
  CHECK(typed("1,234", {.decimal = ","}) == R"("v":1.234)");
  CHECK(typed("1,234", {.decimal = "."}) == R"("v":1234)");
  CHECK(typed("12", {.text_columns = {"V"}}) == R"("v":"12")");
}

TEST_CASE("a number that stays text for want of --decimal is pointed out, once") {
  const auto told = [](std::string_view cells, const Options& options = {}) {
    std::string messages;
    const Notify notify = [&](std::string_view message) { messages += message; };
    FirstOf(CsvFormat(Must(Mapping::Make(options)), options, notify),
            absl::StrCat("user,event,time,a,b\nu,e,2020-01-01,", cells));
    return messages;
  };
  CHECK(told(R"("2,000","12,5")") == "line 2: cells such as `2,000` stay text; --decimal reads them as numbers");
  CHECK(told("x,2\u00A0000").contains("--decimal"));
  CHECK(told("007,10.100.200.100").empty());
  CHECK(told(R"("2,000",1)", {.text_columns = {"a"}}).empty());
}

TEST_CASE("files that begin alike get one id for each record, in any order and whatever is forgotten") {
  std::mt19937 random(7);
  for (int round = 0; round < 200; ++round) {
    std::set<std::string> distinct;
    while (distinct.size() < 5) distinct.insert(absl::StrCat("x", random() % 2, random() % 2, random() % 3));
    std::vector<std::string> files(distinct.begin(), distinct.end());
    std::set<event::Fingerprint> ids;
    for (int life = 0; life < 3; ++life) {
      Family family;
      std::ranges::shuffle(files, random);
      for (const std::string& file : files) {
        std::vector<Position> positions = {Position::Start("")};
        std::vector<std::uint64_t> head;
        for (const char record : file) {
          positions.push_back(positions.back().After({&record, 1}));
          head.push_back(positions.back().chain.low);
          ids.insert(IdOf(positions.back(), 0));
          const std::vector<std::uint64_t> sharers = family.Grow(head);
          for (std::size_t i = 0; i < sharers.size(); ++i) ids.insert(IdOf(positions[i + 1], sharers[i]));
        }
        family = Family::Parse(family.Serialize());
      }
      REQUIRE(ids.size() == files.size() * 4);
    }
  }
}

}  // namespace
}  // namespace oncelog::importer
