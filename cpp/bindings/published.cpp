#include <pybind11/stl.h>

#include "ariel_fast/kernels/smoothing.hpp"
#include "ariel_fast/kernels/transit_check.hpp"
#include "support.hpp"

namespace ariel_fast::bindings {
namespace {

using Array = py::array_t<double>;
using Edges = std::tuple<double, double, double>;

Edges edges_of(const Window& window) { return {window.ingress, window.egress, window.ramp}; }

Window window_of(const Edges& edges) {
  const auto [ingress, egress, ramp] = edges;
  return {ingress, egress, ramp};
}

Edges dip(const Small<>& x, const Small<>& y, int degree) {
  const auto positions = span_of(x), values = span_of(y);
  return edges_of(
      without_gil(1, [&](const Execution&) { return find_dip(positions, values, degree); }));
}

using Fit = std::tuple<Edges, double, Array, double>;

Fit tuple_of(WindowFit fit) {
  return {edges_of(fit.window), fit.depth, to_array(std::move(fit.drift)), fit.squared_error};
}

Fit fit(const Small<>& x, const Small<>& y, const Edges& start, int degree) {
  const auto positions = span_of(x), values = span_of(y);
  return tuple_of(without_gil(1, [&](const Execution&) {
    return fit_window(positions, values, window_of(start), degree);
  }));
}

std::tuple<Fit, int, bool, bool, std::tuple<double, double, double, double>> check(
    const Small<>& x, const Small<>& white) {
  const auto positions = span_of(x), values = span_of(white);
  const TransitCheck found =
      without_gil(1, [&](const Execution&) { return check_transit(positions, values); });
  return {tuple_of(found.fit),
          static_cast<int>(found.dip),
          found.broken,
          found.poor_fit,
          {found.depth, found.error, found.doubt, found.darkening}};
}

std::vector<Index> spikes(const Small<>& white) { return find_spikes(span_of(white)); }

Array derivatives(const Small<>& x, const Edges& window, double depth, const Small<>& drift) {
  const auto terms = span_of(drift);
  const WindowFit model{window_of(window), depth, {terms.begin(), terms.end()}};
  return to_array(window_derivatives(span_of(x), model), {drift.size() + 4, x.size()});
}

std::tuple<Array, Array> smooth(const Small<>& values, const Small<>& weights,
                                const Small<Index>& sensor, const Small<Index>& widths) {
  const Index planets = widths.size(), channels = sensor.size();
  if (values.size() != planets * channels || weights.size() != values.size()) {
    throw py::value_error("values and weights must have a row for each width");
  }
  Array mean({planets, channels}), variance({planets, channels});
  for (Index row = 0; row < planets; ++row) {
    const auto own = [&](auto* data) { return std::span(data + row * channels, channels); };
    smooth_spectrum(own(values.data()), own(weights.data()), span_of(sensor), widths.data()[row],
                    own(mean.mutable_data()), own(variance.mutable_data()));
  }
  return {mean, variance};
}

}  // namespace

void bind_published(py::module_ module) {
  using py::arg;
  module.def("smooth_spectra", &smooth, arg("values"), arg("weights"), arg("sensor"),
             arg("widths"));
  module.def("check_transit", &check, arg("x"), arg("white"));
  module.def("find_spikes", &spikes, arg("white"));
  module.def("find_dip", &dip, arg("x"), arg("y"), arg("degree"));
  module.def("fit_window", &fit, arg("x"), arg("y"), arg("start"), arg("degree"));
  module.def("window_derivatives", &derivatives, arg("x"), arg("window"), arg("depth"),
             arg("drift"));
}

}  // namespace ariel_fast::bindings
