#include "ariel_fast/transit/model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <stdexcept>

#include "runtime/vectorised.hpp"
#include "transit/exposure.hpp"
#include "transit/occultation.hpp"
#include "transit/sky_path.hpp"

namespace ariel_fast {
namespace {

using namespace transit;

constexpr double kTurn = 2 * std::numbers::pi;

// Neighbouring samples that add, with one weight, to neighbouring times.
struct Run {
  Index first_time, length;
  double weight;
};

struct Batch {
  Samples samples;
  Samples::Row elapsed;  // days since the mid-time
  Run runs[Samples::kCapacity];
  Index run_count = 0;
};

ARIEL_FAST_VECTORISED void add_batch(Batch& batch, double period, LimbLaw law, double* dip,
                                     MatrixView<double> slopes) {
  Samples& samples = batch.samples;
  // The chain rule, in place: each row below becomes a derivative of the flux.
  const double* rows[kMostSlopes] = {
      samples.by_radius,         samples.by_phase,   samples.by_a_rs,
      samples.by_impact_squared, batch.elapsed,      samples.by_limb[0],
      samples.by_limb[1],        samples.by_limb[2], samples.by_limb[3]};
  const Index count = slopes.rows > 0 ? samples.count : 0;
  const double frequency = 1 / period;
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    samples.by_phase[i] *= -kTurn * frequency * samples.by_separation_squared[i];
    samples.by_a_rs[i] *= samples.by_separation_squared[i];
    samples.by_impact_squared[i] *= samples.by_separation_squared[i];
    batch.elapsed[i] *= samples.by_phase[i] * frequency;
  }
  if (const Index extra = kByLimb + static_cast<Index>(law); slopes.rows > extra) {
    rows[extra] = samples.by_eccentricity;
    rows[extra + 1] = samples.by_periastron;
    for (Index i = 0; i < count; ++i) {
      samples.by_eccentricity[i] *= samples.by_separation_squared[i];
      samples.by_periastron[i] *= samples.by_separation_squared[i];
    }
  }
  for (Index r = 0, first = 0; r < batch.run_count; first += batch.runs[r++].length) {
    const Run run = batch.runs[r];
    for (Index row = -1; row < slopes.rows; ++row) {
      const double* from = (row < 0 ? samples.dip : rows[row]) + first;
      double* to = (row < 0 ? dip : &slopes(row, 0)) + run.first_time;
#pragma omp simd
      for (Index i = 0; i < run.length; ++i) to[i] += run.weight * from[i];
    }
  }
}

// Gathers the nodes of all exposures into full batches, and sums their dips and slopes.
class Integrator {
 public:
  Integrator(std::span<const double> time, const Orbit& orbit, const SkyPath& path, double radius,
             const Star& star, double* dip, MatrixView<double> slopes)
      : time_(time), orbit_(orbit), path_(path), star_(star), dip_(dip), slopes_(slopes) {
    batch_.samples.radius = radius;
  }

  // One node each for `length` times from `first`, at `offset` from their phases.
  void add(Index first, Index length, const double* phase, double offset, double weight,
           int turns = 0) {
    Samples& samples = batch_.samples;
    const double shift = (offset / kTurn + turns) * orbit_.period;
    for (Index done = 0; done < length;) {
      const Index part = std::min(length - done, Samples::kCapacity - samples.count);
      for (Index i = 0; i < part; ++i) {
        samples.phase[samples.count + i] = phase[done + i] + offset;
        batch_.elapsed[samples.count + i] = time_[first + done + i] - orbit_.mid_time + shift;
      }
      batch_.runs[batch_.run_count++] = {first + done, part, weight};
      samples.count += part;
      done += part;
      if (samples.count == Samples::kCapacity) flush();
    }
  }

  void flush() {
    Samples& samples = batch_.samples;
    for (; samples.count % kLanes != 0; ++samples.count) {
      samples.phase[samples.count] = samples.phase[samples.count - 1];
      batch_.elapsed[samples.count] = 0;
    }
    path_.locate(samples);
    occult(star_, slopes_.rows > 0, samples);
    add_batch(batch_, orbit_.period, star_.law, dip_, slopes_);
    samples.count = batch_.run_count = 0;
  }

 private:
  Batch batch_;
  std::span<const double> time_;
  const Orbit& orbit_;
  const SkyPath& path_;
  const Star& star_;
  double* dip_;
  MatrixView<double> slopes_;
};

void check(std::span<const double> time, double exposure, const Orbit& orbit, double radius_ratio,
           LimbLaw law, std::span<double> flux, MatrixView<double> slopes) {
  check_radius(radius_ratio);
  if (!(exposure >= 0 && exposure <= orbit.period)) {
    throw std::invalid_argument("the exposure must be from 0 to one period");
  }
  const Index extra = slopes.rows - kByLimb - static_cast<Index>(law);
  const bool known_rows = extra == 0 || (extra == 2 && orbit.eccentricity > 0);
  if (flux.size() != time.size() ||
      (!slopes.empty() &&
       (!known_rows || slopes.cols != std::ssize(time) || slopes.col_stride != 1))) {
    throw std::invalid_argument("the flux or the slopes have the wrong shape");
  }
}

}  // namespace

void transit_curve(std::span<const double> time, double exposure, const Orbit& orbit,
                   double radius_ratio, const LimbDarkening& limb, std::span<double> flux,
                   MatrixView<double> slopes) {
  const SkyPath path(orbit);
  const Star star(limb);
  check(time, exposure, orbit, radius_ratio, limb.law, flux, slopes);
  if (slopes.empty()) slopes = {};
  const auto fill = [&](Index first, Index length, double value) {
    std::fill_n(flux.data() + first, length, value);
    for (Index row = 0; row < slopes.rows; ++row) std::fill_n(&slopes(row, first), length, value);
  };
  const ExposurePlan plan(path, radius_ratio, kTurn * exposure / orbit.period);
  Integrator integrator(time, orbit, path, radius_ratio, star, flux.data(), slopes);
  constexpr Index kBlock = 512;
  for (Index first = 0; first < std::ssize(time); first += kBlock) {
    const Index count = std::min(kBlock, std::ssize(time) - first);
    double phase[kBlock];
    int order[kBlock];
    plan.classify(time.subspan(first, count), orbit, phase, order);
    fill(first, count, 0);
    for (Index i = 0, length = 1; i < count; i += length, length = 1) {
      if (order[i] == kInPieces) {
        plan.in_pieces(phase[i], [&](double node, int turns, double weight) {
          integrator.add(first + i, 1, phase + i, node - phase[i], weight, turns);
        });
        continue;
      }
      const auto differs = [same = order[i]](int other) { return other != same; };
      length = std::find_if(order + i, order + count, differs) - (order + i);
      if (order[i] < 0) fill(first + i, length, std::numeric_limits<double>::quiet_NaN());
      if (order[i] <= 0) continue;
      for (const auto [offset, weight] : plan.rule(order[i])) {
        integrator.add(first + i, length, phase + i, offset, weight);
      }
    }
  }
  integrator.flush();
  for (double& value : flux) value = 1 - value;
}

}  // namespace ariel_fast
