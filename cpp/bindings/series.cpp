#include <pybind11/stl.h>

#include "ariel_fast/series/autoregression.hpp"
#include "ariel_fast/series/features.hpp"
#include "support.hpp"

namespace ariel_fast::bindings {
namespace {

using Counts = Small<std::int64_t>;

// The state is changed in place, so these are never converted.
series::Autoregressions state_of(Small<>& sums, Small<>& head, Small<>& recent, Counts& counts) {
  const auto matrix = [](Small<>& part) {
    return row_major(part.mutable_data(), part.shape(0), part.shape(1));
  };
  return {matrix(sums),
          matrix(head),
          matrix(recent),
          {counts.mutable_data(), static_cast<std::size_t>(counts.size())}};
}

void absorb(Small<> sums, Small<> head, Small<> recent, Counts counts, const py::array& samples,
            const Counts& start, const Counts& stop, int threads) {
  const auto models = state_of(sums, head, recent, counts);
  const auto view = real_view_of(samples);
  const auto first = span_of(start), end = span_of(stop);
  without_gil(threads, [&](const auto& run) { series::absorb(models, view, first, end, run); });
}

py::array_t<double> solve(Small<> sums, Small<> head, Small<> recent, Counts counts, int threads) {
  const auto models = state_of(sums, head, recent, counts);
  py::array_t<double> weights({models.recent.rows, models.recent.cols + 1});
  const auto out = output_view_of(weights);
  without_gil(threads, [&](const auto& run) { series::solve(models, out, run); });
  return weights;
}

py::array_t<double> forecast(const py::array& weights, const py::array& recent, Index steps,
                             int threads) {
  const auto fitted = view_of<double>(weights), newest = view_of<double>(recent);
  py::array_t<double> values({fitted.rows, steps});
  const auto out = output_view_of(values);
  without_gil(threads, [&](const auto& run) { series::forecast(fitted, newest, out, run); });
  return values;
}

py::array_t<double> describe(const Small<>& chunk, const Small<std::complex<double>>& spectrum,
                             const py::array& part_spectra) {
  const auto samples = span_of(chunk);
  const auto whole = span_of(spectrum);
  const auto parts = view_of<std::complex<double>>(part_spectra);
  py::array_t<double> features({1 + parts.rows, series::kFeatureCount});
  const auto out = output_view_of(features);
  without_gil(1, [&](const auto&) { series::describe(samples, whole, parts, out); });
  return features;
}

}  // namespace

void bind_series(py::module_ module) {
  using py::arg;
  module.def("absorb", &absorb, arg("sums").noconvert(), arg("head").noconvert(),
             arg("recent").noconvert(), arg("counts").noconvert(), arg("samples"), arg("start"),
             arg("stop"), arg("threads"));
  module.def("solve", &solve, arg("sums").noconvert(), arg("head").noconvert(),
             arg("recent").noconvert(), arg("counts").noconvert(), arg("threads"));
  module.def("forecast", &forecast, arg("weights"), arg("recent"), arg("steps"), arg("threads"));
  module.def("describe", &describe, arg("chunk"), arg("spectrum"), arg("part_spectra"));
  module.attr("SIGNAL_PERCENTS") = series::kSignalPercents;
  module.attr("ENVELOPE_PERCENTS") = series::kEnvelopePercents;
  module.attr("POWER_PERCENTS") = series::kPowerPercents;
  module.attr("BAND_EDGES") = series::kBandEdges;
}

}  // namespace ariel_fast::bindings
