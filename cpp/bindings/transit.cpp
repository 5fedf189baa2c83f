#include <stdexcept>

#include "ariel_fast/transit/channels.hpp"
#include "support.hpp"

namespace ariel_fast::bindings {
namespace {

// Real numbers and their shape. A small call must take microseconds, so floats, short sequences of
// them and contiguous float64 arrays are read in place, and only the rest goes through `convert`.
class Numbers {
 public:
  Numbers(py::handle source, const char* name, py::handle convert) {
    if (read_floats(source)) return;
    const bool ready = Py_TYPE(source.ptr()) == py::detail::npy_api::get().PyArray_Type_ &&
                       Small<>::check_(source) &&
                       (py::detail::array_proxy(source.ptr())->flags & kAligned);
    held_ = ready ? py::reinterpret_borrow<py::object>(source) : Small<>(convert(source, name));
    const auto array = py::reinterpret_borrow<py::array>(held_);
    values = {static_cast<const double*>(array.data()), static_cast<std::size_t>(array.size())};
    dimensions = array.ndim();
    rows = dimensions > 1 ? array.shape(0) : 1;
    cols = dimensions > 0 ? array.shape(dimensions - 1) : 1;
  }
  Numbers(const Numbers&) = delete;

  std::span<const double> values;
  Index dimensions = 0, rows = 1, cols = 1;

 private:
  static constexpr int kAligned = py::detail::npy_api::NPY_ARRAY_ALIGNED_;

  bool read_floats(py::handle source) {
    PyObject* object = source.ptr();
    dimensions = PyTuple_CheckExact(object) || PyList_CheckExact(object);
    cols = dimensions ? PySequence_Fast_GET_SIZE(object) : 1;
    PyObject** items = dimensions ? PySequence_Fast_ITEMS(object) : &object;
    if (cols > std::ssize(few_)) return false;
    for (Index i = 0; i < cols; ++i) {
      if (!PyFloat_Check(items[i])) return false;
      few_[i] = PyFloat_AS_DOUBLE(items[i]);
    }
    values = std::span(few_, cols);
    return true;
  }

  py::object held_;
  double few_[4];
};

// The flux, (times,) for one number of radius and otherwise (times, channels). With slopes, a tuple
// of it and those, (channels, parameters, times).
py::object channels(py::handle times, py::handle radius_ratio, py::handle limb_darkening,
                    double exposure, double mid_time, double period, double a_rs, double impact,
                    double eccentricity, double periastron, bool with_slopes, int threads,
                    py::handle convert) {
  const Numbers time(times, "time", convert), radius(radius_ratio, "radius_ratio", convert);
  const Numbers limb(limb_darkening, "limb_darkening", convert);
  const Index length = time.cols, count = radius.cols;
  const Index rows = kByLimb + limb.cols + (eccentricity > 0 ? 2 : 0);
  if (time.dimensions != 1 || radius.dimensions > 1) {
    throw std::invalid_argument("time must have one dimension, and radius_ratio one or none");
  }
  if (limb.dimensions != 1 && (limb.dimensions != 2 || limb.rows != count)) {
    throw std::invalid_argument(
        "limb_darkening must have the shape (coefficients,) or (channels, coefficients)");
  }
  const MatrixView<const double> law = {limb.values.data(), count, limb.cols,
                                        limb.dimensions == 1 ? 0 : limb.cols};
  const Orbit orbit = {mid_time, period, a_rs, impact, eccentricity, periastron};
  auto flux =
      radius.dimensions ? py::array_t<double>({length, count}) : py::array_t<double>(length);
  const MatrixView<double> flux_view = row_major(flux.mutable_data(), length, count);
  py::object result = flux;
  MatrixView<double> slope_view;
  if (with_slopes) {
    py::array_t<double> slopes({count, rows, length});
    slope_view = row_major(slopes.mutable_data(), count * rows, length);
    result = py::make_tuple(flux, slopes);
  }
  without_gil(threads, [&](const Execution& execution) {
    transit_channels(time.values, exposure, orbit, radius.values, law, flux_view, slope_view,
                     execution);
  });
  return result;
}

}  // namespace

void bind_transit(py::module_ module) {
  module.def("channels", &channels, py::arg("time"), py::arg("radius_ratio"),
             py::arg("limb_darkening"), py::arg("exposure"), py::arg("mid_time"), py::arg("period"),
             py::arg("a_rs"), py::arg("impact"), py::arg("eccentricity"), py::arg("periastron"),
             py::arg("with_slopes"), py::arg("threads"), py::arg("convert"));
}

}  // namespace ariel_fast::bindings
