#include "ariel_fast/bayes/visit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "bayes/sensor_fit.hpp"

namespace ariel_fast::bayes {
namespace {

constexpr int kWhiteRounds = 30, kRounds = 12;
constexpr double kSettled = 0.1;                   // a step's squared length, in posterior sigmas
constexpr double kNarrowest = 0.002, kWidest = 2;  // half a ramp, in hours
constexpr double kFaintestPattern = 0.01;          // of a channel's own sigma
constexpr Index kMostPatterns = 48;

struct Solution {
  Matrix factor;  // of the shared unknowns' precision
  bool converged = false;
};

/// The first `count` columns of inverse(factor).
Matrix inverse_columns(const Matrix& factor, Index count) {
  Matrix columns(factor.rows, count);
  for (Index i = 0; i < count; ++i) columns[i][i] = 1;
  solve_lower(factor, columns);
  return columns;
}

/// Gauss-Newton rounds. The edges have a nearly flat prior about `guess`: one hour, and a factor e.
Solution iterate(std::span<SensorFit> sensors, const Edges& guess, int rounds, Edges& edges) {
  const Index unknowns = sensors.back().end();
  Solution solution;
  Vector before(kEdgeUnknowns), cap(kEdgeUnknowns, HUGE_VAL);
  for (int round = 0; round < rounds && !solution.converged; ++round) {
    solution.factor = Matrix(unknowns, unknowns);
    Vector gradient = {guess.ingress - edges.ingress, guess.egress - edges.egress,
                       std::log(guess.half_ramp / edges.half_ramp)};
    gradient.resize(unknowns);
    for (Index e = 0; e < kEdgeUnknowns; ++e) solution.factor[e][e] = 1;
    for (auto& sensor : sensors) sensor.linearise(edges, solution.factor, gradient);
    factorise(solution.factor);
    Vector step = gradient;
    solve(solution.factor, step);
    const double length = dot(step.data(), gradient.data(), unknowns);
    if (!std::isfinite(length)) throw std::invalid_argument("the fit diverged");
    solution.converged = round > 0 && length < kSettled;
    // The window is linear only over a part of a ramp. A step back is cut, to end any see-saw.
    for (Index e = 0; e < kEdgeUnknowns; ++e) {
      cap[e] = step[e] * before[e] < 0 ? std::abs(before[e]) / 2 : 2 * cap[e];
      const double most = std::min(cap[e], e < 2 ? edges.half_ramp / 2 : 0.5);
      before[e] = step[e] = std::clamp(step[e], -most, most);
    }
    const Vector variance = column_squares(inverse_columns(solution.factor, unknowns));
    for (auto& sensor : sensors) {
      sensor.advance(step);
      if (sensor.loosen(variance)) solution.converged = false;
    }
    edges = {edges.ingress + step[0], edges.egress + step[1],
             std::clamp(edges.half_ramp * std::exp(step[2]), kNarrowest, kWidest)};
  }
  return solution;
}

std::vector<std::vector<Index>> group_channels(std::span<const int> sensor) {
  const auto [least, most] = std::ranges::minmax(sensor);
  if (least < 0 || most >= kMostSensors) throw std::invalid_argument("there are over 16 sensors");
  std::vector<std::vector<Index>> groups(most + 1);
  for (Index c = 0; c < std::ssize(sensor); ++c) groups[sensor[c]].push_back(c);
  if (std::ranges::any_of(groups, [](const auto& group) { return group.empty(); })) {
    throw std::invalid_argument("sensor numbers must have no gap");
  }
  return groups;
}

/// Fits the mean curve of the best sensor, where rounds are cheap, and starts all from there.
Edges start_from_white(const Bins& bins, const Edges& guess, std::vector<SensorFit>& sensors) {
  const auto total = [](const SensorFit& sensor) {
    return std::accumulate(sensor.data().precision.begin(), sensor.data().precision.end(), 0.0);
  };
  const SensorFit& best = *std::ranges::max_element(sensors, {}, total);
  if (!(total(best) > 0)) throw std::invalid_argument("no channel has a usable light curve");
  SensorFit white(bins, white_curve(best.data()), best.depth().size() == 1, kEdgeUnknowns);
  Edges edges = guess;
  iterate({&white, 1}, guess, kWhiteRounds, edges);
  for (auto& sensor : sensors) sensor.start_at(white.mean_depth());
  return edges;
}

/// The part of `errors` that goes with the errors of the edges: (3, channels).
Matrix edge_errors(const Matrix& factor, const Matrix& errors) {
  const Matrix edges = inverse_columns(factor, kEdgeUnknowns);
  Matrix covariance = product(edges.view().transposed(), edges);
  factorise(covariance);
  Matrix part = product(edges.view().transposed(), errors);
  solve_lower(covariance, part);
  return part;
}

/// `errors`, in as few patterns as will hold them.
Vector fewest_patterns(Matrix errors, const Vector& variance) {
  const auto scale = [&](Matrix& patterns, double power) {
    for (Index c = 0; c < patterns.cols; ++c) {
      const double by = std::pow(variance[c], power);
      for (Index k = 0; k < patterns.rows; ++k) patterns[k][c] *= by;
    }
  };
  scale(errors, -0.5);
  // A pattern adds up over the channels, so the more there are, the fainter it must be.
  const double tolerance = kFaintestPattern * kFaintestPattern / std::sqrt(errors.cols);
  Matrix patterns = shortened(errors, tolerance, kMostPatterns);
  scale(patterns, 0.5);
  return patterns.values;
}

/// Adds what one sensor's residuals show to the covariance of its depths.
void widen(const Misfit& misfit, const std::vector<Index>& group, VisitFit& fit) {
  const Index channels = std::ssize(fit.depth);
  Vector weight(channels);
  double total = 0;
  for (const Index c : group) total += weight[c] = 1 / fit.variance[c];
  double mean_variance = 1 / total;
  for (Index start = 0; start < std::ssize(fit.patterns); start += channels) {
    mean_variance += std::pow(dot(&fit.patterns[start], weight.data(), channels) / total, 2);
  }
  const double shared = (misfit.shared_noise - 1) * mean_variance + misfit.shared_slow;
  if (shared > 0) {
    Vector pattern(channels);
    for (const Index c : group) pattern[c] = std::sqrt(shared);
    fit.patterns.insert(fit.patterns.end(), pattern.begin(), pattern.end());
  }
  for (Index c = 0; c < std::ssize(misfit.own_slow); ++c) {
    fit.variance[group[c]] += misfit.own_slow[c];
  }
  fit.poor_fit = fit.poor_fit || misfit.shared_slow > 0 || !misfit.own_slow.empty();
}

}  // namespace

VisitFit fit_visit(std::span<const double> hours, std::span<const double> wavelength,
                   std::span<const int> sensor, const RealMatrix& flux, Edges guess) {
  const Index channels = cols(flux);
  if (rows(flux) != std::ssize(hours) || channels != std::ssize(wavelength) ||
      channels != std::ssize(sensor)) {
    throw std::invalid_argument("flux must have a row for each time and a column for each channel");
  }
  if (channels < 1 || channels > kMostChannels) {
    throw std::invalid_argument("there must be from 1 to 8192 channels");
  }
  if (!std::isfinite(std::accumulate(wavelength.begin(), wavelength.end(), 0.0) + guess.ingress +
                     guess.egress + guess.half_ramp)) {
    throw std::invalid_argument("the wavelengths and edges must be finite");
  }
  guess.half_ramp = std::clamp(guess.half_ramp, kNarrowest, kWidest);
  const auto groups = group_channels(sensor);
  const Bins bins = choose_bins(hours, guess);
  std::vector<SensorFit> sensors;
  for (const auto& group : groups) {
    const Index first = sensors.empty() ? kEdgeUnknowns : sensors.back().end();
    sensors.emplace_back(bins, bin_sensor(bins, hours, wavelength, flux, group), group.size() == 1,
                         first);
  }

  VisitFit fit;
  fit.edges = start_from_white(bins, guess, sensors);
  const Solution solution = iterate(sensors, guess, kRounds, fit.edges);
  fit.converged = solution.converged;
  fit.depth = fit.variance = fit.level = Vector(channels);
  Matrix response(solution.factor.rows, channels);
  for (Index s = 0; s < std::ssize(sensors); ++s) {
    for (Index c = 0; c < std::ssize(groups[s]); ++c) {
      fit.depth[groups[s][c]] = sensors[s].depth()[c];
      fit.variance[groups[s][c]] = sensors[s].depth_variance(c);
      fit.level[groups[s][c]] = sensors[s].data().level[c];
    }
    sensors[s].write_response(groups[s], response);
  }
  solve_lower(solution.factor, response);
  fit.patterns = fewest_patterns(response, fit.variance);
  double shared_noise = 1;
  for (Index s = 0; s < std::ssize(sensors); ++s) {
    const Misfit misfit = sensors[s].misfit();
    widen(misfit, groups[s], fit);
    shared_noise = std::max(shared_noise, misfit.shared_noise);
  }
  if (shared_noise > 1) {  // it moves the edges too, and through them the other sensors' depths
    for (const double error : edge_errors(solution.factor, response).values) {
      fit.patterns.push_back(std::sqrt(shared_noise - 1) * error);
    }
  }
  return fit;
}

}  // namespace ariel_fast::bayes
