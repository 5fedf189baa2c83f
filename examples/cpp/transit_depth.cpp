// From the raw reads of a made-up detector to a transmission spectrum, without Python.
// The exit status says whether the results agree with what was put in.
#include <algorithm>
#include <ariel_fast/calibration/reads.hpp>
#include <ariel_fast/engine/batch.hpp>
#include <ariel_fast/kernels/breakpoints.hpp>
#include <ariel_fast/kernels/depth.hpp>
#include <ariel_fast/kernels/polynomial.hpp>
#include <ariel_fast/transit/model.hpp>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <random>
#include <vector>

namespace af = ariel_fast;
using af::Index;

namespace {

constexpr Index kPixels = 12, kBins = 600, kPairsInBin = 10, kPairs = kBins * kPairsInBin;
constexpr double kDays = 0.3, kElectrons = 1e5, kGain = 0.5, kOffset = -1000;
const af::Orbit kOrbit{.mid_time = kDays / 2, .period = 4, .a_rs = 10, .impact = 0.2};

double true_depth(Index pixel) { return 0.01 + 0.0002 * pixel; }

std::vector<double> even_times(Index count) {
  std::vector<double> time(count);
  for (Index i = 0; i < count; ++i) time[i] = (i + 0.5) * kDays / count;
  return time;
}

// One pixel's early and late reads: a transit on a slow drift, with photon noise.
std::vector<std::uint16_t> observe(Index pixel) {
  const std::vector<double> time = even_times(kPairs);
  std::vector<double> transit(kPairs);
  af::transit_curve(time, 0, kOrbit, std::sqrt(true_depth(pixel)), {}, transit);

  std::mt19937 random(pixel);
  std::normal_distribution noise(0.0, std::sqrt(kElectrons));
  std::vector<std::uint16_t> reads;
  for (Index i = 0; i < kPairs; ++i) {
    const double light = kElectrons * transit[i] * (1 + 0.01 * time[i]) + noise(random);
    for (const double electrons : {0.0, light}) {
      reads.push_back(static_cast<std::uint16_t>(std::lround((electrons - kOffset) * kGain)));
    }
  }
  return reads;
}

// (pixels, bins) electrons in a pair of reads.
std::vector<double> calibrate(const std::vector<std::vector<std::uint16_t>>& raw) {
  std::vector<const std::uint16_t*> pixels;
  for (const auto& reads : raw) pixels.push_back(reads.data());
  af::calibration::Response response;
  response.then({kOffset, 1 / kGain});
  const std::vector responses(kPixels, response);

  std::vector<double> binned(kPixels * kBins);
  af::calibration::bin_pairs({.pixels = pixels, .count = 2 * kPairs}, responses,
                             {.pairs = kPairsInBin}, af::row_major(binned.data(), kPixels, kBins));
  return binned;
}

bool agrees(const char* name, double found, double truth, double tolerance) {
  const bool close = std::abs(found - truth) < tolerance;
  std::printf("%-16s %12.6f  truth %12.6f  %s\n", name, found, truth, close ? "ok" : "WRONG");
  return close;
}

}  // namespace

int main() {
  std::vector<std::vector<std::uint16_t>> raw;
  for (Index pixel = 0; pixel < kPixels; ++pixel) raw.push_back(observe(pixel));
  const std::vector<double> binned = calibrate(raw), time = even_times(kBins);
  // Views take any strides, so turning the table to (times, channels) copies nothing.
  const auto flux = af::row_major(binned.data(), kPixels, kBins).transposed();

  std::vector<double> white(kBins);
  for (Index row = 0; row < kBins; ++row) {
    for (Index pixel = 0; pixel < kPixels; ++pixel) white[row] += flux(row, pixel) / kPixels;
  }
  const af::Contacts contacts = af::find_breakpoints(white, time, kBins / 2);
  bool ok = agrees("mid-time", (time[contacts[0]] + time[contacts[3]]) / 2, kOrbit.mid_time, 3e-3);

  // NaN leaves a point out. The first Chebyshev coefficient of a line is its value at the middle.
  for (Index row = contacts[0]; row < contacts[3]; ++row) white[row] = std::nan("");
  const auto drift = af::polyfit(time, af::row_major<const double>(white.data(), kBins, 1), 1);
  ok &= agrees("star", drift.coefficients[0] / kElectrons, 1 + 0.01 * kDays / 2, 1e-4);

  const std::vector<double> flat_depth = af::search_depth(flux, time, contacts, 1);

  std::vector<double> wavelength;
  for (Index pixel = 0; pixel < kPixels; ++pixel) wavelength.push_back(2 + 0.1 * pixel);
  const af::engine::Spectrum spectrum = af::engine::fit_transit(
      {.time = time, .wavelength = wavelength, .flux = flux, .exposure = kDays / kBins},
      {.period = af::engine::Estimate{kOrbit.period, 0}});

  for (Index pixel = 0; pixel < kPixels; ++pixel) {
    ok &= agrees("search_depth", flat_depth[pixel], true_depth(pixel), 5e-4);
    ok &= agrees("fit_transit", spectrum.depth[pixel], true_depth(pixel),
                 std::min(5 * spectrum.sigma[pixel], 5e-4));
  }
  return ok ? 0 : 1;
}
