// pick, rename, default, cast and normalise, and the step that puts a join's value in its place.
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "config/join.h"
#include "steps/step.h"
#include "steps/values.h"

namespace oncelog::steps {
namespace {

template <class Value>
std::vector<std::pair<Field, Value>> ByField(const std::map<std::string, Value>& settings) {
  return {settings.begin(), settings.end()};
}

struct Renaming {
  Field from;
  Field to;
};

// All values are taken out before any is put back, so that two fields can change places.
void RenameAll(const std::vector<Renaming>& renamings, Record& record) {
  struct Move {
    Node* element;  // The list element that it stays in, or else the body.
    Node* source;
    std::string_view json;
    const Field* to;
  };
  absl::InlinedVector<Move, 8> moves;
  for (const Renaming& renaming : renamings) {
    const Route shared = UpToLastSubscript(renaming.to.path);
    record.body().Visit(shared, [&](Node& element) {
      element.Visit(Route(renaming.from.path).subspan(shared.size()),
                    [&](Node& source) { moves.push_back({&element, &source, source.Json(), &renaming.to}); });
    });
  }
  for (const Move& move : moves) move.source->Remove();
  for (const Move& move : moves) {
    const Route names = Route(move.to->path).subspan(UpToLastSubscript(move.to->path).size());
    if (!move.element->VisitOrMake(names, [&move](Node& target) { target.Set(move.json); })) {
      record.FailAsBlocked(*move.to);
    }
  }
}

void FillAll(const Field& field, std::string_view json, Record& record) {
  record.VisitOrMake(field, [json](Node& node) {
    if (node.is_null()) node.Set(json);
  });
}

void CastAll(const Field& field, config::step::Cast::Type type, Record& record) {
  record.body().Visit(field.path, [&](Node& node) {
    if (const std::optional<std::string> json = Cast(node, type)) {
      node.Set(*json);
    } else {
      record.Fail("cast_failed", absl::StrCat(field.text, " cannot be cast to ",
                                              config::step::Cast::kNames[std::to_underlying(type)], "."));
    }
  });
}

void NormaliseAll(const Field& field, std::span<const config::step::Normalise::Form> forms, Record& record) {
  record.body().Visit(field.path, [forms](Node& node) {
    if (!node.is_string()) return;
    const std::string_view before = *node.Text();
    std::string text(before);
    for (const auto form : forms) Normalise(text, form);
    if (text != before) node.SetString(text);
  });
}

}  // namespace

Loaded LoadStep(const config::step::JoinPlace& /*settings*/, const config::Flow& flow) {
  return Applying([into = Field(flow.join->into)](Record& record) {
    if (!record.item().joined.empty()) record.Put(into, record.item().joined);
  });
}

Loaded LoadStep(const config::step::Pick& settings, const config::Flow& /*flow*/) {
  std::vector<Field> fields(settings.fields.begin(), settings.fields.end());
  fields.emplace_back("type");
  fields.emplace_back("event");
  return Applying([fields](Record& record) {
    for (const Field& field : fields) record.body().Visit(field.path, [](Node& node) { node.Spare(); });
    record.body().RemoveUnspared();
  });
}

Loaded LoadStep(const config::step::Rename& settings, const config::Flow& /*flow*/) {
  std::vector<Renaming> renamings;
  renamings.reserve(settings.targets.size());
  for (const auto& [from, to] : settings.targets) renamings.push_back({Field(from), Field(to)});
  return Applying([renamings](Record& record) { RenameAll(renamings, record); });
}

Loaded LoadStep(const config::step::Default& settings, const config::Flow& /*flow*/) {
  return Applying([values = ByField(settings.values)](Record& record) {
    for (const auto& [field, json] : values) FillAll(field, json, record);
  });
}

Loaded LoadStep(const config::step::Cast& settings, const config::Flow& /*flow*/) {
  return Applying([types = ByField(settings.types)](Record& record) {
    for (const auto& [field, type] : types) CastAll(field, type, record);
  });
}

Loaded LoadStep(const config::step::Normalise& settings, const config::Flow& /*flow*/) {
  return Applying([all_forms = ByField(settings.forms)](Record& record) {
    for (const auto& [field, forms] : all_forms) NormaliseAll(field, forms, record);
  });
}

}  // namespace oncelog::steps
