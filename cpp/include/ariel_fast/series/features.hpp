// Features of stretches of an acoustic signal. The caller's libraries sort and transform.
#pragma once

#include <array>
#include <complex>
#include <span>

#include "ariel_fast/runtime/view.hpp"

namespace ariel_fast::series {

inline constexpr Index kFeatureCount = 40;
/// The samples behind one value of the envelope.
inline constexpr Index kEnvelopeWindow = 10;
inline constexpr std::array kSignalPercents{0, 1, 5, 10, 25, 50, 75, 90, 95, 99, 100};
inline constexpr std::array kEnvelopePercents{5, 10, 25, 50, 75, 90, 95};
inline constexpr std::array kPowerPercents{25, 50, 75};
/// In thousandths of the Nyquist frequency. A band holds its upper edge and not its lower.
inline constexpr std::array kBandEdges{0, 20, 40, 60, 80, 100, 125, 150, 200, 300, 500, 750, 1000};

/// The standard deviation of each run of kEnvelopeWindow samples.
void envelope(std::span<const double> signal, std::span<double> out);

/// The features of each stretch, from its `sorted` samples (stretches x n, n at least 100), its
/// `sorted_envelope` and its real FFT (stretches x (n / 2 + 1)). Every row must be contiguous.
///
/// A row of `features` holds the mean, standard deviation, skewness and excess kurtosis; the
/// signal's percentiles less its mean; the envelope's percentiles; each band's mean amplitude; the
/// peak amplitude; and the centroid, spread and percentiles of frequency, weighted by power.
void summarise(const RealMatrix& sorted, MatrixView<const double> sorted_envelope,
               MatrixView<const std::complex<double>> spectrum, MatrixView<double> features);

}  // namespace ariel_fast::series
