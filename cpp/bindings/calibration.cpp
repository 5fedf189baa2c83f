#include <algorithm>

#include "ariel_fast/calibration/reads.hpp"
#include "arrow_columns.hpp"
#include "support.hpp"

namespace ariel_fast::bindings {
namespace {

using namespace calibration;

// In Python a response is an array of shape (2, 6).
std::vector<Response> responses_of(const Small<>& array) {
  if (array.ndim() != 3 || array.shape(1) != 2 || array.shape(2) != 6) {
    throw py::value_error("responses must have shape (pixels, 2, 6)");
  }
  std::vector<Response> responses(array.shape(0));
  for (Index p = 0; p < array.shape(0); ++p) {
    std::copy_n(array.data() + 12 * p, 6, responses[p].early.begin());
    std::copy_n(array.data() + 12 * p + 6, 6, responses[p].late.begin());
  }
  return responses;
}

py::array_t<double> compose(const Small<>& first, const Small<>& second) {
  std::vector<Response> responses = responses_of(first);
  const std::vector<Response> steps = responses_of(second);
  if (steps.size() != responses.size()) throw py::value_error("one step for each pixel is needed");
  py::array_t<double> result({first.shape(0), py::ssize_t{2}, py::ssize_t{6}});
  double* next = result.mutable_data();
  for (std::size_t p = 0; p < steps.size(); ++p) {
    responses[p].then(steps[p].early, steps[p].late);
    next = std::copy_n(responses[p].early.begin(), 6, next);
    next = std::copy_n(responses[p].late.begin(), 6, next);
  }
  return result;
}

template <class T>
MatrixView<T> writable_view_of(py::array& array) {
  const auto view = view_of<T>(array);
  return {static_cast<T*>(array.mutable_data()), view.rows, view.cols, view.row_stride,
          view.col_stride};
}

/// Returns (pixels, 3): level, saturated pairs and cosmic rays.
py::array_t<double> bin(const Reads& reads, const Small<>& coefficients, const Binning& binning,
                        py::array& out, int threads) {
  const std::vector<Response> responses = responses_of(coefficients);
  const auto run = [&](auto binned) {
    return without_gil(threads, [&](const Execution& execution) {
      return bin_pairs(reads, responses, binning, binned, execution);
    });
  };
  const bool single = py::isinstance<py::array_t<float>>(out);
  std::vector<double> table;
  for (const PixelReport& report :
       single ? run(writable_view_of<float>(out)) : run(writable_view_of<double>(out))) {
    table.insert(table.end(), {report.level, 1.0 * report.saturated, 1.0 * report.cosmic_rays});
  }
  return to_array(std::move(table), {std::ssize(responses), 3});
}

py::array_t<double> bin_table(const py::object& table, const Small<>& responses, Index pairs,
                              double cosmic_sigma, py::array out, int threads) {
  const ArrowColumns columns(table);
  return bin({columns.pointers(), columns.rows(), 1}, responses, {pairs, cosmic_sigma}, out,
             threads);
}

py::array_t<double> bin_frames(const py::array& frames, const Small<Index>& pixels,
                               const Small<>& responses, Index pairs, double cosmic_sigma,
                               py::array out, int threads) {
  if (!py::isinstance<py::array_t<std::uint16_t>>(frames) || frames.ndim() != 3 ||
      !(frames.flags() & py::detail::npy_api::NPY_ARRAY_ALIGNED_)) {
    throw py::type_error("expected an aligned 3-D array of uint16");
  }
  const Index width = frames.shape(2);
  std::vector<const std::uint16_t*> pointers;
  for (const Index pixel : span_of(pixels)) {
    if (pixel < 0 || pixel >= frames.shape(1) * width) throw py::index_error("no such pixel");
    pointers.push_back(
        static_cast<const std::uint16_t*>(frames.data(0, pixel / width, pixel % width)));
  }
  return bin({pointers, frames.shape(0), frames.strides(0) / 2}, responses, {pairs, cosmic_sigma},
             out, threads);
}

}  // namespace

void bind_calibration(py::module_ module) {
  module.def("compose", &compose, py::arg("first"), py::arg("second"));
  module.def("bin_table", &bin_table, py::arg("table"), py::arg("responses"), py::arg("pairs"),
             py::arg("cosmic_sigma"), py::arg("out").noconvert(), py::arg("threads"));
  module.def("bin_frames", &bin_frames, py::arg("frames").noconvert(), py::arg("pixels"),
             py::arg("responses"), py::arg("pairs"), py::arg("cosmic_sigma"),
             py::arg("out").noconvert(), py::arg("threads"));
}

}  // namespace ariel_fast::bindings
