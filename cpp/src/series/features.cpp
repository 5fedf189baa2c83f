#include "ariel_fast/series/features.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "runtime/vectorised.hpp"

namespace ariel_fast::series {
namespace {

using Spectrum = const std::complex<double>*;

constexpr Index kBands = std::ssize(kBandEdges) - 1;
constexpr Index kSpectralCount = kBands + 3 + std::ssize(kPowerPercents);
constexpr Index kShortest = 100;  // so that every band holds a frequency
static_assert(4 + kSignalPercents.size() + kEnvelopePercents.size() + kSpectralCount ==
              kFeatureCount);

ARIEL_FAST_VECTORISED void fill_envelope(const double* signal, Index count, double* out) {
  constexpr double kShare = 1.0 / kEnvelopeWindow;
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    double sum = 0, squares = 0;
    for (Index j = 1; j < kEnvelopeWindow; ++j) {
      const double value = signal[i * kEnvelopeWindow + j] - signal[i * kEnvelopeWindow];
      sum += value;
      squares += value * value;
    }
    out[i] = std::sqrt(kEnvelopeWindow * squares - sum * sum) * kShare;
  }
}

// One pass is enough about the median, which is never more than a deviation from the mean.
template <class T>
ARIEL_FAST_VECTORISED void write_moments(const T* sorted, Index count, double* out) {
  const double median = sorted[count / 2];
  double s1 = 0, s2 = 0, s3 = 0, s4 = 0;
#pragma omp simd reduction(+ : s1, s2, s3, s4)
  for (Index i = 0; i < count; ++i) {
    const double value = sorted[i] - median, square = value * value;
    s1 += value;
    s2 += square;
    s3 += square * value;
    s4 += square * square;
  }
  const double m = s1 / count, variance = s2 / count - m * m;
  const double third = (s3 - 3 * m * s2) / count + 2 * m * m * m;
  const double fourth = (s4 - 4 * m * s3 + 6 * m * m * s2) / count - 3 * m * m * m * m;
  out[0] = median + m;
  out[1] = std::sqrt(variance);
  out[2] = variance == 0 ? 0 : third / (variance * out[1]);
  out[3] = variance == 0 ? 0 : fourth / (variance * variance) - 3;
}

template <class T>
double percentile(const T* sorted, Index count, int percent) {
  const Index hundredths = (count - 1) * percent, below = hundredths / 100;
  const double low = sorted[below], high = sorted[std::min(below + 1, count - 1)];
  return low + (high - low) * (hundredths % 100 / 100.0);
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

template <class T>
void write_features(const T* sorted, Index count, const double* sorted_envelope, Spectrum spectrum,
                    double* out) {
  write_moments(sorted, count, out);
  const double mean = out[0], deviation = out[1];
  out += 4;
  for (const int percent : kSignalPercents) *out++ = percentile(sorted, count, percent) - mean;
  for (const int percent : kEnvelopePercents) {
    *out++ = percentile(sorted_envelope, count / kEnvelopeWindow, percent);
  }
  if (deviation == 0) {
    std::fill_n(out, kSpectralCount, 0.0);  // a flat stretch's spectrum is only rounding
  } else {
    write_spectral(spectrum, count, out);
  }
}

}  // namespace

void envelope(std::span<const double> signal, std::span<double> out) {
  if (signal.size() != out.size() * kEnvelopeWindow) {
    throw std::invalid_argument("the envelope has one value for each whole window");
  }
  fill_envelope(signal.data(), std::ssize(out), out.data());
}

void summarise(const RealMatrix& sorted, MatrixView<const double> sorted_envelope,
               MatrixView<const std::complex<double>> spectrum, MatrixView<double> features) {
  const Index count = cols(sorted);
  const auto holds = [&](const auto& view, Index width) {
    return view.rows == rows(sorted) && view.cols == width && view.col_stride == 1;
  };
  std::visit(
      [&](const auto& samples) {
        if (count < kShortest || !holds(samples, count) || !holds(spectrum, count / 2 + 1) ||
            !holds(sorted_envelope, count / kEnvelopeWindow) || !holds(features, kFeatureCount)) {
          throw std::invalid_argument("the stretches, envelopes and spectra do not match");
        }
        for (Index row = 0; row < samples.rows; ++row) {
          write_features(&samples(row, 0), count, &sorted_envelope(row, 0), &spectrum(row, 0),
                         &features(row, 0));
        }
      },
      sorted);
}

}  // namespace ariel_fast::series
