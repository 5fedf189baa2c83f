// Noise that is correlated in time: white noise plus an exponentially decaying part.
#pragma once

#include <optional>

#include "engine/visit/moments.hpp"

namespace ariel_fast::engine {

/// Covariance `white / weight` in each row, plus `red exp(-|lag| / timescale)`.
struct NoiseModel {
  double white = 1;
  double red = 0;
  double timescale = 1;
  double log_odds = 0;  ///< of the red part
};

/// The noise that the (series, rows) residuals share, if a red part gains `least_log_odds`.
std::optional<NoiseModel> find_red_noise(const Vector& time, const Shapes& shapes,
                                         const Matrix& residuals, double least_log_odds);

/// (rows, shapes): the inverse of the noise's covariance times the shapes.
Matrix dual_shapes(const Vector& time, const Shapes& shapes, const NoiseModel& noise);

/// How much the red part multiplies the variance of a mean over `duration`.
double red_inflation(const Vector& time, const NoiseModel& noise, double duration);

}  // namespace ariel_fast::engine
