// What cast and normalise make of one value.
#pragma once

#include <optional>
#include <string>

#include "config/steps.h"
#include "steps/node.h"

namespace oncelog::steps {

// The new JSON. Nothing if the value is not one of that type, in any spelling.
std::optional<std::string> Cast(Node& node, config::step::Cast::Type type);

void Normalise(std::string& text, config::step::Normalise::Form form);

}  // namespace oncelog::steps
