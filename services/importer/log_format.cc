#include <algorithm>
#include <charconv>
#include <format>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "csv/reader.h"
#include "importer/formats.h"
#include "importer/json_text.h"
#include "importer/log_match.h"

namespace oncelog::importer {
namespace {

constexpr std::string_view kCommon =
    R"($remote_addr $remote_ident $remote_user [$time_local] "$request" $status $body_bytes_sent)";
constexpr std::string_view kRestOfCombined = R"( "$http_referer" "$http_user_agent")";

// Undoes the escape after a backslash: nginx's \xHH, JSON's and Apache's. One that is unknown stays as it is.
char TakeEscape(std::string_view& rest) {
  constexpr std::string_view kLetters = "\"\\nrtbfv";
  constexpr std::string_view kMeanings = "\"\\\n\r\t\b\f\v";
  if (const std::size_t index = rest.empty() ? kLetters.size() : kLetters.find(rest.front()); index < kLetters.size()) {
    rest.remove_prefix(1);
    return kMeanings[index];
  }
  std::string_view hex = rest;
  unsigned char byte = 0;
  if (!(absl::ConsumePrefix(&hex, "x") || absl::ConsumePrefix(&hex, "u00")) || hex.size() < 2 ||
      std::from_chars(hex.data(), hex.data() + 2, byte, 16).ptr != hex.data() + 2) {
    return '\\';
  }
  rest = hex.substr(2);
  return static_cast<char>(byte);
}

std::string_view Unescaped(std::string_view value, std::string& buffer) {
  if (!value.contains('\\')) return value;
  buffer.clear();
  while (!value.empty()) {
    const char next = value.front();
    value.remove_prefix(1);
    buffer += next == '\\' ? TakeEscape(value) : next;
  }
  return buffer;
}

// JSON allows no zeros in front, and nginx writes the status 009.
std::string_view JsonNumber(std::string_view number) {
  while (number.size() > 1 && number[0] == '0' && number[1] != '.') number.remove_prefix(1);
  return number;
}

// One number for all upstreams, so that the property always has one type, and then the list if there were several.
void WriteNumbers(Shape shape, std::string_view key, std::string_view list, std::string& out) {
  std::string items;
  std::string_view last;
  double sum = 0;
  const bool several = list.contains(' ');
  while (!list.empty()) {
    const std::string_view item = JsonNumber(TakeItem(list));
    double number = 0;
    const bool is_number = absl::SimpleAtod(item, &number);
    if (is_number) last = item;
    sum += number;
    absl::StrAppend(&items, items.empty() ? "" : ",", is_number ? item : "null");
  }
  if (!last.empty()) {
    const bool adds = several && shape == Shape::kNumbersToAdd;
    absl::StrAppend(&out, key, adds ? std::format("{:.15g}", sum) : std::string(last), ",");
  }
  if (several) absl::StrAppend(&out, absl::StripSuffix(key, "\":"), "_list\":[", items, "],");
}

struct Request {
  std::string_view method;
  std::string_view target;
  std::string_view protocol;
};

// All empty for what is no HTTP request.
Request SplitRequest(std::string_view text) {
  const std::size_t space = text.find(' ');
  if (space == 0 || space == std::string_view::npos) return {};
  Request request{.method = text.substr(0, space), .target = text.substr(space + 1)};
  if (const std::size_t last = request.target.rfind(" HTTP/"); last != std::string_view::npos) {
    request.protocol = request.target.substr(last + 1);
    request.target = request.target.substr(0, last);
  }
  const auto in_method = [](char c) { return absl::ascii_isupper(c) || c == '-' || c == '_'; };
  const bool is_http = !request.protocol.empty() || request.target.starts_with('/');
  return is_http && std::ranges::all_of(request.method, in_method) ? request : Request();
}

// What is fixed once the format is known.
struct LogPlan {
  using Index = std::optional<std::size_t>;

  LogPlan(LogPattern compiled, Mapping chosen) : pattern(std::move(compiled)), mapping(std::move(chosen)) {
    for (const Variable& variable : pattern.variables) names.push_back(variable.name);
    for (Mapping::Rule& rule : mapping.rules) rule.name = std::string(absl::StripPrefix(rule.name, "$"));
    if (mapping.event.empty()) mapping.event = "$http_request";
    AddContext("context.ip", "remote_addr");
    AddContext("context.userAgent", "http_user_agent");
    FieldNames usual;
    usual[kTimestamp] = {"msec", "time_iso8601", "time_local"};
    layout = Layout(mapping, usual, names, /*keep_mapped=*/true);
    for (const char* name : {"http_x_forwarded_for", "proxy_add_x_forwarded_for", "http_x_real_ip", "remote_addr"}) {
      if (const Index index = Find(name)) addresses.push_back(*index);
    }
    user_agent = Find("http_user_agent");
    request = Find("request");
    method = Find("request_method");
    for (const char* name : {"request_uri", "uri_is_args_args", "uri"}) {
      if (!target) target = Find(name);
    }
    query = Find("args").or_else([&] { return Find("query_string"); });
  }

  Index Find(std::string_view name) const { return csv::FindName(names, name); }

  void AddContext(const std::string& context_key, const std::string& name) {
    if (Find(name) && !std::ranges::contains(mapping.rules, context_key, &Mapping::Rule::target)) {
      mapping.rules.push_back({.target = context_key, .name = name});
    }
  }

  LogPattern pattern;
  Mapping mapping;
  std::vector<std::string> names;
  Layout layout;
  std::vector<std::size_t> addresses;  // The nearest to the visitor first.
  Index user_agent, request, method, target, query;
};

class LogDecoder final : public Decoder {
 public:
  explicit LogDecoder(std::shared_ptr<const LogPlan> plan) : plan_(std::move(plan)), buffers_(plan_->names.size()) {}

  std::optional<Fault> Write(std::string& out) override {
    std::string_view extra;
    if (std::optional<Fault> fault = Match(plan_->pattern, record_.line.text, values_, extra)) return fault;
    if (plan_->pattern.escaped && record_.line.text.contains('\\')) {
      for (std::size_t i = 0; i < values_.size(); ++i) values_[i] = Unescaped(values_[i], buffers_[i]);
    }
    Fields fields = plan_->layout.FieldsOf(values_);
    visitor_.clear();
    absl::StrAppend(&visitor_, absl::Hex(Visitor(), absl::kZeroPad16));
    if (fields[kAnonymousId].empty()) fields[kAnonymousId] = visitor_;
    if (std::optional<Fault> fault = plan_->mapping.WriteFields(fields, out)) return fault;
    plan_->layout.WriteContext(values_, out);
    out += R"("properties":{)";
    for (const Layout::Slot& slot : plan_->layout.properties) WriteProperty(slot, out);
    WriteRequest(out);
    AppendTextMember(out, R"("extra":)", extra);
    CloseMember(out);
    return std::nullopt;
  }

 private:
  std::string_view Value(LogPlan::Index index) const { return index ? values_[*index] : std::string_view(); }

  // It is part of each event's fingerprint, so the rule must never change.
  std::uint64_t Visitor() const {
    const auto found = std::ranges::find_if(plan_->addresses, [&](std::size_t i) { return !values_[i].empty(); });
    const std::string_view list = found == plan_->addresses.end() ? std::string_view() : values_[*found];
    return StableHash(Value(plan_->user_agent), StableHash(list.substr(0, list.find(','))));
  }

  void WriteProperty(const Layout::Slot& slot, std::string& out) const {
    const std::string_view value = values_[slot.index];
    const Shape shape = plan_->pattern.variables[slot.index].shape;
    if (value.empty()) return;
    if (shape == Shape::kNumber) {
      out.append(slot.key).append(JsonNumber(value)).push_back(',');
    } else if (shape == Shape::kNumbersToAdd || shape == Shape::kNumbersToLast) {
      WriteNumbers(shape, slot.key, value, out);
    } else {
      AppendTextMember(out, slot.key, value);
    }
  }

  void WriteRequest(std::string& out) const {
    const Request request = plan_->request ? SplitRequest(Value(plan_->request))
                                           : Request{.method = Value(plan_->method), .target = Value(plan_->target)};
    const std::size_t mark = request.target.find('?');
    AppendTextMember(out, R"("method":)", request.method);
    AppendTextMember(out, R"("path":)", request.target.substr(0, mark));
    AppendTextMember(out, R"("query":)",
                     mark == std::string_view::npos ? Value(plan_->query) : request.target.substr(mark + 1));
    AppendTextMember(out, R"("protocol":)", request.protocol);
  }

  std::shared_ptr<const LogPlan> plan_;
  std::vector<std::string_view> values_;
  std::vector<std::string> buffers_;
  std::string visitor_;
};

}  // namespace

absl::StatusOr<Format> LogFormat(std::string_view log_format, Mapping mapping, const Notify& notify) {
  std::string pasted(log_format);
  if (log_format == "common") pasted = kCommon;
  if (log_format == "combined") pasted = absl::StrCat(kCommon, kRestOfCombined);
  ASSIGN_OR_RETURN(LogPattern pattern, LogPattern::Compile(pasted));
  const auto plan = std::make_shared<const LogPlan>(std::move(pattern), std::move(mapping));
  RETURN_IF_ERROR(While("the log format", plan->mapping.CheckAgainst(plan->names)));
  if (!plan->layout.fields[kTimestamp]) {
    notify("the log format has no $time_local, $time_iso8601 or $msec, so events get the time of their import");
  }
  return Format{.make_decoder = [plan] { return std::make_unique<LogDecoder>(plan); },
                .advice = absl::StrCat("The format is: ", pasted,
                                       "\nGive --format the log_format from nginx.conf, or common, jsonl or csv.")};
}

}  // namespace oncelog::importer
