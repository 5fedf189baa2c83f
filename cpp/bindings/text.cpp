#include "ariel_fast/text/csv.hpp"
#include "support.hpp"

namespace ariel_fast::bindings {

void bind_text(py::module_ module) {
  module.def(
      "csv_rows",
      [](const Small<std::int64_t>& ids, const py::array& values, int threads) {
        const auto table = view_of<double>(values);
        const auto numbers = span_of(ids);
        return py::bytes(without_gil(threads, [&](const Execution& execution) {
          return csv_rows(numbers, table, execution);
        }));
      },
      py::arg("ids"), py::arg("values"), py::arg("threads"));
}

}  // namespace ariel_fast::bindings
