#include "tracking/body_writer.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/json.h"

namespace oncelog::tracking {
namespace {

const Member* FindLast(std::span<const Member> members, Key key) {
  const auto found = std::ranges::find_last(members, key, &Member::key);
  return found.empty() ? nullptr : &found.front();
}

}  // namespace

Defaults::Defaults(std::span<const Member> members) : index_(members) {
  for (const Member& member : members) {
    const auto [place, is_new] = places_.try_emplace(member.name, members_.size());
    if (is_new) members_.emplace_back();
    members_[place->second] = &member;
  }
}

void Defaults::AppendMissing(std::string& out, std::span<const Member> own) {
  if (empty()) return;
  overridden_.assign(members_.size(), false);
  for (const Member& member : own) {
    if (const auto place = places_.find(member.name); place != places_.end()) overridden_[place->second] = true;
  }
  for (std::size_t i = 0; i < members_.size(); ++i) {
    if (!overridden_[i]) out.append(members_[i]->json).push_back(',');
  }
}

BodyWriter::BodyWriter(const Upload& upload, const Arrival& arrival)
    : upload_(upload),
      arrival_(arrival),
      context_(upload.envelope.context.In(upload.nested)),
      integrations_(upload.envelope.integrations.In(upload.nested)) {
  out_.reserve(2 * kKiB);
}

std::string_view BodyWriter::Delivered(const Facts& facts) {
  out_.assign(1, '{');
  for (const Member& member : facts.members) {
    if (member.key == Key::kOther || &member == facts.index.Find(member.key)) AppendOwn(facts, member);
  }
  AppendAdditions(facts);
  CloseObject();
  return out_;
}

std::string_view BodyWriter::Original(const Facts& facts) {
  if (!facts.message.other_json.empty()) return facts.message.other_json;
  out_.assign(1, '{');
  for (const Member& member : facts.members) {
    if (member.key != Key::kWriteKey) Put(member.json);
  }
  CloseObject();
  return out_;
}

void BodyWriter::AppendOwn(const Facts& facts, const Member& member) {
  switch (member.key) {
    case Key::kSource:
      AppendRenamed(facts, member, "originalSource");
      break;
    case Key::kFingerprint:
      AppendRenamed(facts, member, "originalFingerprint");
      break;
    case Key::kReceivedAt:
      AppendRenamed(facts, member, "originalReceivedAt");
      break;
    case Key::kViolations:  // Only the catalog's check may write this.
      AppendRenamed(facts, member, "originalViolations");
      break;
    case Key::kWriteKey:
    case Key::kTimestamp:
    case Key::kType:  // AppendAdditions writes this one and those below.
    case Key::kTraits:
    case Key::kContext:
    case Key::kIntegrations:
    case Key::kOriginalTimestamp:
      break;
    default:
      Put(member.json);
  }
}

// If the client uses `name` as well, underscores make it one that is free.
void BodyWriter::AppendRenamed(const Facts& facts, const Member& member, std::string_view name) {
  std::size_t length = name.size();
  for (const Member& other : facts.members) {
    if (other.name.starts_with(name) && other.name.find_first_not_of('_', name.size()) == std::string_view::npos) {
      length = std::max(length, other.name.size() + 1);
    }
  }
  absl::StrAppend(&out_, "\"", name, std::string(length - name.size(), '_'), "\":", member.value(), ",");
}

void BodyWriter::AppendAdditions(const Facts& facts) {
  const Index& index = facts.index;
  out_.append(R"("type":")").append(facts.type).append(R"(",)");

  const bool lacks_traits = facts.type == "identify" && index.Value(Key::kTraits).empty();
  if (const std::string_view traits = lacks_traits ? ContextValue(facts, Key::kTraits) : ""; !traits.empty()) {
    Put("traits", traits);
  } else if (const Member* own = index.Find(Key::kTraits)) {
    Put(own->json);
  }

  AppendMerged(index.Find(Key::kContext), "context", facts.message.context, context_, WantsIp(facts));
  AppendMerged(index.Find(Key::kIntegrations), "integrations", facts.message.integrations, integrations_, false);
  AppendOriginalTimestamp(facts);
}

void BodyWriter::AppendMerged(const Member* sent, std::string_view name, Range own, Defaults& defaults, bool add_ip) {
  const bool can_grow = sent == nullptr || sent->value() == "null" || sent->value().starts_with('{');
  if (!can_grow || (defaults.empty() && !add_ip)) {
    if (sent != nullptr) Put(sent->json);
    return;
  }
  out_.append(1, '"').append(name).append(R"(":{)");
  for (const Member& member : own.In(upload_.nested)) Put(member.json);
  defaults.AppendMissing(out_, own.In(upload_.nested));
  if (add_ip) {
    out_ += R"("ip":)";
    AppendJsonString(out_, arrival_.client_ip);
  }
  CloseObject();
  out_ += ',';
}

void BodyWriter::AppendOriginalTimestamp(const Facts& facts) {
  std::string_view raw = facts.index.Value(Key::kOriginalTimestamp);
  if (raw.empty()) raw = facts.index.Value(Key::kTimestamp);
  out_ += R"("originalTimestamp":)";
  if (raw.empty()) {
    out_ += '"';
    AppendTime(out_, arrival_.received_at);
    out_ += '"';
  } else {
    out_ += raw;
  }
}

std::string_view BodyWriter::ContextValue(const Facts& facts, Key key) const {
  const Member* member = FindLast(facts.message.context.In(upload_.nested), key);
  if (member == nullptr) member = context_.index().Find(key);
  return member == nullptr ? std::string_view() : member->value();
}

bool BodyWriter::WantsIp(const Facts& facts) const {
  return (arrival_.from_device || ContextValue(facts, Key::kDirect) == "true") && !arrival_.client_ip.empty() &&
         ContextValue(facts, Key::kIp).empty();
}

void BodyWriter::Put(std::string_view member) { out_.append(member).push_back(','); }

void BodyWriter::Put(std::string_view name, std::string_view value) {
  absl::StrAppend(&out_, "\"", name, "\":", value, ",");
}

void BodyWriter::CloseObject() {
  if (out_.back() == ',') out_.pop_back();
  out_ += '}';
}

}  // namespace oncelog::tracking
