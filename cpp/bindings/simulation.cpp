#include "ariel_fast/simulation/readout.hpp"
#include "support.hpp"

namespace ariel_fast::bindings {
namespace {

using Floats = Small<float>;

py::array_t<std::uint16_t> reads_of(const Floats& image, const Floats& pointing,
                                    const Floats& light, const Floats& glow,
                                    const Floats& read_noise, const Floats& droop,
                                    const Floats& drift, const Floats& colour, float early_share,
                                    float noise, float adc_gain, float adc_offset,
                                    std::uint64_t seed, int threads) {
  const Scene scene = {view_of<float>(image), view_of<float>(pointing), view_of<float>(light),
                       span_of(glow)};
  const Detector detector = {span_of(read_noise), span_of(droop), span_of(drift), span_of(colour),
                             early_share,         noise,          adc_gain,       adc_offset};
  py::array_t<std::uint16_t> reads({scene.image.rows, 2 * scene.light.cols});
  const auto view = output_view_of(reads);
  without_gil(threads, [&](const Execution& execution) {
    read_out(scene, detector, seed, view, execution);
  });
  return reads;
}

}  // namespace

void bind_simulation(py::module_ module) {
  module.def("read_out", &reads_of, py::arg("image"), py::arg("pointing"), py::arg("light"),
             py::arg("glow"), py::arg("read_noise"), py::arg("droop"), py::arg("drift"),
             py::arg("colour"), py::arg("early_share"), py::arg("noise"), py::arg("adc_gain"),
             py::arg("adc_offset"), py::arg("seed"), py::arg("threads"));
}

}  // namespace ariel_fast::bindings
