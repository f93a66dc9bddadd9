#include "metrics/metrics.h"

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace oncelog::metrics {
namespace {

prometheus::Registry& Registry() {
  static auto* const registry = new prometheus::Registry;  // Outlives threads that still count during exit.
  return *registry;
}

template <class Builder>
auto& Family(Builder builder, const std::string& name, const std::string& help) {
  return builder.Name("oncelog_" + name).Help(help).Register(Registry());
}

}  // namespace

Counter& GetCounter(const std::string& name, const std::string& help, const Labels& labels) {
  return Family(prometheus::BuildCounter(), name, help).Add(labels);
}

Gauge& GetGauge(const std::string& name, const std::string& help, const Labels& labels) {
  return Family(prometheus::BuildGauge(), name, help).Add(labels);
}

Histogram& GetSeconds(const std::string& name, const std::string& help, const Labels& labels) {
  return Family(prometheus::BuildHistogram(), name, help)
      .Add(labels, Histogram::BucketBoundaries{0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5,
                                               5, 10, 30, 60, 300});
}

std::string Render() { return prometheus::TextSerializer().Serialize(Registry().Collect()); }

}  // namespace oncelog::metrics
