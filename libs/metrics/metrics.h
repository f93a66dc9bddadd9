// The process's Prometheus metrics. Look a metric up once and keep the reference: it lives as long as the process.
// Names get the prefix `oncelog_`. Thread-safe.
#pragma once

#include <prometheus/counter.h>    // IWYU pragma: export
#include <prometheus/gauge.h>      // IWYU pragma: export
#include <prometheus/histogram.h>  // IWYU pragma: export
#include <prometheus/labels.h>     // IWYU pragma: export

#include <string>

namespace oncelog::metrics {

using prometheus::Counter;
using prometheus::Gauge;
using prometheus::Histogram;
using prometheus::Labels;

Counter& GetCounter(const std::string& name, const std::string& help, const Labels& labels = {});
Gauge& GetGauge(const std::string& name, const std::string& help, const Labels& labels = {});
// Buckets run from half a millisecond to five minutes.
Histogram& GetSeconds(const std::string& name, const std::string& help, const Labels& labels = {});

// Everything, in Prometheus's text format.
std::string Render();

}  // namespace oncelog::metrics
