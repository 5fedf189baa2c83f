// Near the white fit, a channel is linear in a few shapes over time. One pass of dot products
// with these replaces its samples.
#pragma once

#include "engine/limb.hpp"
#include "engine/visit/white_fit.hpp"

namespace ariel_fast::engine {

/// The rows of the shapes. The orbit's come first; the regressors follow the drift's.
enum Shape : Index {
  kDepthShape = kOrbitParameters,
  kFirstLimbShape,
  kLevelShape = kFirstLimbShape + kLimbTerms,
  kFirstDriftShape,
};

struct Shapes {
  Shapes(const WhiteFit& fit, Index curve, const Vector& row_weight);

  Index drift_terms = 0;
  double depth = 0;  ///< of the white fit
  Vector transit;    ///< (rows) what the flux is divided by
  Matrix over_time;  ///< (shapes, rows)
  Vector bend;       ///< (rows) what a change of depth adds beyond its shape, over that change²
  Vector weight;     ///< (rows) 0 where a row is dropped
  Matrix dual;       ///< (rows, shapes) the shapes times the weights
  Matrix gram;

  Index size() const { return over_time.rows(); }
};

struct Moments {
  Matrix moments;       ///< (channels, shapes)
  Matrix coefficients;  ///< (channels, shapes) of the plain fit that the residuals are from
  Vector variance;      ///< (channels) of a row; infinite in a dead channel
  Vector freedom;       ///< (channels) of `variance`
  Vector completeness;  ///< (channels) the share of the depth's precision that missing points leave
  double outliers = 0;  ///< the share of the points that was clipped
};

/// Replaces the sensor's values by their residuals, and its levels by the star's flux. Outliers are
/// clipped. A missing point takes the value of the channel's own fit, and its residual is NaN.
Moments reduce_channels(SensorCurves& sensor, const Shapes& shapes, const Execution& execution);

/// Rows of residuals in double precision, with zero for a missing point.
Matrix widen(const Samples& samples, Index row, Index col, Index height, Index width);

}  // namespace ariel_fast::engine
