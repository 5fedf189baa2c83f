#include <pybind11/pybind11.h>

namespace ariel_fast::bindings {

void bind_kernels(pybind11::module_) {}

}  // namespace ariel_fast::bindings
