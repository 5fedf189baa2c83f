#include "ariel_fast/text/csv.hpp"
#include "support.hpp"

namespace ariel_fast::bindings {

void bind_text(py::module_ module) {
  module.def(
      "csv_rows",
      [](const Small<std::int64_t>& ids, const py::array& values) {
        return py::bytes(csv_rows(span_of(ids), view_of<double>(values)));
      },
      py::arg("ids"), py::arg("values"));
}

}  // namespace ariel_fast::bindings
