// What every binding does: view the inputs, allocate the outputs, drop the GIL, call the core.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <span>
#include <vector>

#include "ariel_fast/runtime/parallel.hpp"
#include "ariel_fast/runtime/view.hpp"

namespace ariel_fast::bindings {

namespace py = pybind11;

/// A small contiguous input, converted if need be. Large inputs are `py::array`, never converted.
template <class T = double>
using Small = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> span_of(const Small<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

/// A view of a 2-D array of exactly T, with any strides.
template <class T>
MatrixView<const T> view_of(const py::array& array) {
  constexpr auto size = static_cast<py::ssize_t>(sizeof(T));
  if (!py::isinstance<py::array_t<T>>(array) || array.ndim() != 2 ||
      !(array.flags() & py::detail::npy_api::NPY_ARRAY_ALIGNED_)) {
    throw py::type_error("expected an aligned 2-D array of " +
                         std::string(py::str(py::dtype::of<T>())));
  }
  return {static_cast<const T*>(array.data()), array.shape(0), array.shape(1),
          array.strides(0) / size, array.strides(1) / size};
}

inline RealMatrix real_view_of(const py::array& array) {
  if (py::isinstance<py::array_t<float>>(array)) return view_of<float>(array);
  return view_of<double>(array);
}

/// A writable view of a 2-D result that the binding has just allocated.
template <class T>
MatrixView<T> output_view_of(py::array_t<T>& array) {
  return row_major(array.mutable_data(), array.shape(0), array.shape(1));
}

/// Hands a vector's storage to NumPy.
template <class T>
py::array_t<T> to_array(std::vector<T> values, std::vector<py::ssize_t> shape = {}) {
  if (shape.empty()) shape = {static_cast<py::ssize_t>(values.size())};
  auto* owned = new std::vector<T>(std::move(values));
  const py::capsule owner(owned, [](void* held) { delete static_cast<std::vector<T>*>(held); });
  return py::array_t<T>(shape, owned->data(), owner);
}

/// Runs `work(execution)` without the GIL; Ctrl-C cancels it. `work` must touch no Python object.
template <class Work>
auto without_gil(int threads, Work&& work) {
  const Execution execution{threads, [] {
                              const py::gil_scoped_acquire gil;
                              if (PyErr_CheckSignals() != 0) throw py::error_already_set();
                            }};
  const py::gil_scoped_release released;
  return work(execution);
}

}  // namespace ariel_fast::bindings
