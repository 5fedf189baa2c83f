#include "ariel_fast/series/features.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "runtime/vectorised.hpp"
#include "series/percentiles.hpp"

namespace ariel_fast::series {
namespace {

using Spectrum = const std::complex<double>*;

constexpr Index kBands = std::ssize(kBandEdges) - 1;
constexpr Index kSpectralCount = kBands + 3 + std::ssize(kPowerPercents);
constexpr Index kShortest = 100;  // so that every band holds a frequency
constexpr Index kLongest = 1 << 30;
static_assert(4 + kSignalPercents.size() + kEnvelopePercents.size() + kSpectralCount ==
              kFeatureCount);

ARIEL_FAST_VECTORISED void fill_envelope(const double* signal, Index count, double* out) {
  constexpr double kShare = 1.0 / kEnvelopeWindow;
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    double sum = 0, squares = 0;
#pragma GCC unroll 16
    for (Index j = 1; j < kEnvelopeWindow; ++j) {
      const double value = signal[i * kEnvelopeWindow + j] - signal[i * kEnvelopeWindow];
      sum += value;
      squares += value * value;
    }
    out[i] = std::sqrt(kEnvelopeWindow * squares - sum * sum) * kShare;
  }
}

double power_at(Spectrum spectrum, Index bin) {
  const auto* parts = reinterpret_cast<const double*>(spectrum);
  return parts[2 * bin] * parts[2 * bin] + parts[2 * bin + 1] * parts[2 * bin + 1];
}

struct Band {
  Index first = 0, end = 0;
  double amplitude = 0, peak = 0, power = 0;
  double moment1 = 0, moment2 = 0;  // of the bin number, weighted by power
};

ARIEL_FAST_VECTORISED Band sum_band(Spectrum spectrum, Index first, Index end) {
  double amplitude = 0, peak = 0, total = 0, moment1 = 0, moment2 = 0;
#pragma omp simd reduction(+ : amplitude, total, moment1, moment2) reduction(max : peak)
  for (int i = 0; i < static_cast<int>(end - first); ++i) {
    const double power = power_at(spectrum + first, i), bin = static_cast<double>(first) + i;
    amplitude += std::sqrt(power);
    peak = power > peak ? power : peak;
    total += power;
    moment1 += power * bin;
    moment2 += power * bin * bin;
  }
  return {first, end, amplitude, peak, total, moment1, moment2};
}

// Where the power summed from the lowest bin reaches `wanted`, interpolated within that bin.
double power_percentile(Spectrum spectrum, const std::array<Band, kBands>& bands, double wanted) {
  auto band = bands.begin();
  for (; band + 1 != bands.end() && band->power < wanted; ++band) wanted -= band->power;
  Index bin = band->first;
  for (; bin + 1 < band->end && power_at(spectrum, bin) < wanted; ++bin) {
    wanted -= power_at(spectrum, bin);
  }
  return bin - 0.5 + std::min(wanted / power_at(spectrum, bin), 1.0);
}

void write_spectral(Spectrum spectrum, Index count, double* out) {
  const double nyquist = count / 2.0, unit = 1 / std::sqrt(static_cast<double>(count));
  std::array<Band, kBands> bands;
  Band all;
  for (Index b = 0; b < kBands; ++b) {
    const Band& band = bands[b] =
        sum_band(spectrum, kBandEdges[b] * count / 2000 + 1, kBandEdges[b + 1] * count / 2000 + 1);
    *out++ = band.amplitude / (band.end - band.first) * unit;
    all.peak = std::max(all.peak, band.peak);
    all.power += band.power;
    all.moment1 += band.moment1;
    all.moment2 += band.moment2;
  }
  const double centroid = all.moment1 / all.power;
  *out++ = std::sqrt(all.peak) * unit;
  *out++ = centroid / nyquist;
  *out++ = std::sqrt(std::max(all.moment2 / all.power - centroid * centroid, 0.0)) / nyquist;
  for (const int percent : kPowerPercents) {
    *out++ = power_percentile(spectrum, bands, all.power * percent / 100) / nyquist;
  }
}

void write_features(std::span<const double> samples, std::span<const double> envelope,
                    Spectrum spectrum, Percentiles& percentiles, double* out) {
  const Moments moments = moments_of(samples);
  for (double value : {moments.mean, moments.deviation, moments.skewness, moments.kurtosis}) {
    *out++ = value;
  }
  percentiles.find(samples, moments, kSignalPercents, out);
  for (std::size_t i = 0; i < kSignalPercents.size(); ++i) *out++ -= moments.mean;
  percentiles.find(envelope, moments_of(envelope), kEnvelopePercents, out);
  out += kEnvelopePercents.size();
  if (moments.deviation == 0) {
    std::fill_n(out, kSpectralCount, 0.0);  // a flat stretch's spectrum is only rounding
  } else {
    write_spectral(spectrum, std::ssize(samples), out);
  }
}

}  // namespace

void describe(std::span<const double> chunk, std::span<const std::complex<double>> spectrum,
              MatrixView<const std::complex<double>> part_spectra, MatrixView<double> features) {
  const Index count = std::ssize(chunk), parts = part_spectra.rows;
  const Index length = parts > 0 ? count / parts : 0, windows = length / kEnvelopeWindow;
  if (length < kShortest || count > kLongest || parts * windows * kEnvelopeWindow != count ||
      std::ssize(spectrum) != count / 2 + 1 || part_spectra.cols != length / 2 + 1 ||
      part_spectra.col_stride != 1 || features.rows != 1 + parts ||
      features.cols != kFeatureCount || features.col_stride != 1) {
    throw std::invalid_argument("the chunk, its spectra and its features do not match");
  }
  std::vector<double> envelope(parts * windows);
  fill_envelope(chunk.data(), std::ssize(envelope), envelope.data());
  Percentiles percentiles;
  write_features(chunk, envelope, spectrum.data(), percentiles, &features(0, 0));
  for (Index part = 0; part < parts; ++part) {
    write_features(chunk.subspan(part * length, length),
                   std::span(envelope).subspan(part * windows, windows), &part_spectra(part, 0),
                   percentiles, &features(1 + part, 0));
  }
}

}  // namespace ariel_fast::series
