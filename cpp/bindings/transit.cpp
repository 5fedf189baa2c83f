#include <pybind11/pybind11.h>

namespace ariel_fast::bindings {

void bind_transit(pybind11::module_) {}

}  // namespace ariel_fast::bindings
