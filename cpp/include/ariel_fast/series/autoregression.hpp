// Many independent autoregressions. Every matrix but the samples has a row for each series.
#pragma once

#include <cstdint>
#include <span>

#include "ariel_fast/runtime/parallel.hpp"

namespace ariel_fast::series {

/// What is kept of the samples so far, in the caller's storage: zeros at first, rows contiguous.
struct Autoregressions {
  /// (series x 2 (order + 2)): sums of each sample times those up to `order` before it, and times
  /// one, in twice the precision of a double.
  MatrixView<double> sums;
  /// (series x order): the first samples.
  MatrixView<double> head;
  /// (series x order): the newest samples, oldest first.
  MatrixView<double> recent;
  /// How many samples each series has had.
  std::span<std::int64_t> counts;
};

/// Continues series i with rows `start[i]` to `stop[i] - 1` of column i of `samples`.
/// A sample costs O(order) however many came before, and the state has the same bits however the
/// samples are split between calls. A NaN spoils its own series only.
void absorb(const Autoregressions& models, const RealMatrix& samples,
            std::span<const std::int64_t> start, std::span<const std::int64_t> stop,
            const Execution& execution = {});

/// Fills `weights` (series x (1 + order)) with the intercept, then a weight for each sample of the
/// window, oldest first. Of equally good fits it takes the shortest in standardised inputs.
void solve(const Autoregressions& models, MatrixView<double> weights,
           const Execution& execution = {});

/// Fills `out` (series x steps), feeding each prediction back as the newest input.
void forecast(MatrixView<const double> weights, MatrixView<const double> recent,
              MatrixView<double> out, const Execution& execution = {});

}  // namespace ariel_fast::series
