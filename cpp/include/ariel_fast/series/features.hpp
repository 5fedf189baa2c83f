// Features of stretches of an acoustic signal. The caller's library does the FFTs.
#pragma once

#include <array>
#include <complex>
#include <span>

#include "ariel_fast/runtime/view.hpp"

namespace ariel_fast::series {

inline constexpr Index kFeatureCount = 40;
/// The envelope is the standard deviation of each run of this many samples.
inline constexpr Index kEnvelopeWindow = 10;
inline constexpr std::array kSignalPercents{0, 1, 5, 10, 25, 50, 75, 90, 95, 99, 100};
inline constexpr std::array kEnvelopePercents{5, 10, 25, 50, 75, 90, 95};
inline constexpr std::array kPowerPercents{25, 50, 75};
/// In thousandths of the Nyquist frequency. A band holds its upper edge and not its lower.
inline constexpr std::array kBandEdges{0, 20, 40, 60, 80, 100, 125, 150, 200, 300, 500, 750, 1000};

/// Fills `features` with a row for `chunk`, then one for each of its equal parts, from their real
/// FFTs. A part holds whole windows and at least 100 samples. Every row must be contiguous.
///
/// A row of `features` holds the mean, standard deviation, skewness and excess kurtosis; the
/// signal's percentiles less its mean; the envelope's percentiles; each band's mean amplitude; the
/// peak amplitude; and the centroid, spread and percentiles of frequency, weighted by power.
void describe(std::span<const double> chunk, std::span<const std::complex<double>> spectrum,
              MatrixView<const std::complex<double>> part_spectra, MatrixView<double> features);

}  // namespace ariel_fast::series
