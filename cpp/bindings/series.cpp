#include <pybind11/pybind11.h>

namespace ariel_fast::bindings {

void bind_series(pybind11::module_) {}

}  // namespace ariel_fast::bindings
