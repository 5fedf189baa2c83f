#include <stdexcept>

#include "ariel_fast/transit/channels.hpp"
#include "support.hpp"

namespace ariel_fast::bindings {
namespace {

// Returns the flux (times, channels) and the slopes (channels, parameters, times) or None.
py::tuple channels(const Small<>& time, const Small<>& radius_ratio, const Small<>& limb,
                   double exposure, double mid_time, double period, double a_rs, double impact,
                   double eccentricity, double periastron, bool with_slopes, int threads) {
  const Index times = time.size(), count = radius_ratio.size();
  if (limb.ndim() != 1 && (limb.ndim() != 2 || limb.shape(0) != count)) {
    throw std::invalid_argument(
        "limb_darkening must have the shape (coefficients,) or (channels, coefficients)");
  }
  const Index terms = limb.shape(limb.ndim() - 1), rows = kByLimb + terms;
  const MatrixView<const double> law = {limb.data(), count, terms, limb.ndim() == 1 ? 0 : terms};
  const Orbit orbit = {mid_time, period, a_rs, impact, eccentricity, periastron};
  py::array_t<double> flux({times, count});
  py::object slopes = py::none();
  MatrixView<double> slope_view;
  if (with_slopes) {
    py::array_t<double> stack({count, rows, times});
    slope_view = row_major(stack.mutable_data(), count * rows, times);
    slopes = stack;
  }
  const auto flux_view = output_view_of(flux);
  const auto when = span_of(time), radii = span_of(radius_ratio);
  without_gil(threads, [&](const Execution& execution) {
    transit_channels(when, exposure, orbit, radii, law, flux_view, slope_view, execution);
  });
  return py::make_tuple(flux, slopes);
}

}  // namespace

void bind_transit(py::module_ module) {
  module.def("channels", &channels, py::arg("time"), py::arg("radius_ratio"), py::arg("limb"),
             py::arg("exposure"), py::arg("mid_time"), py::arg("period"), py::arg("a_rs"),
             py::arg("impact"), py::arg("eccentricity"), py::arg("periastron"),
             py::arg("with_slopes"), py::arg("threads"));
}

}  // namespace ariel_fast::bindings
