#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>

#include "ariel_fast/engine/batch.hpp"
#include "engine/batch/depths.hpp"
#include "engine/batch/describe.hpp"
#include "engine/batch/nuisance.hpp"
#include "engine/batch/tables.hpp"

namespace ariel_fast::engine {
namespace {

std::uint64_t fingerprint(const Planet& planet) {
  std::uint64_t hash = 0;
  for (const std::span<const double> packed : planet) {
    for (const double value : packed) {
      std::uint64_t bits;
      std::memcpy(&bits, &value, sizeof bits);
      hash = (hash ^ bits ^ (hash >> 29)) * 0x9E3779B97F4A7C15;
    }
  }
  return hash;
}

// The planets, with their nuisance parameters integrated out, in an order that their data decide.
// Sums over the batch then round alike however it was given.
struct Batch {
  Batch(std::span<const Planet> given, const Population& known, const Execution& execution)
      : order(index_range(0, std::ssize(given))), depths(given.size()), spectra(given.size()) {
    const Index count = std::ssize(given);
    std::vector<std::uint64_t> keys(count);
    std::vector<std::optional<PlanetFit>> made(count);
    parallel_for(count, execution, [&](Index at) {
      keys[at] = fingerprint(given[at]);
      made[at].emplace(given[at]);
    });
    std::ranges::sort(order, {}, [&](Index at) { return keys[at]; });
    std::vector<PlanetFit> planets;
    for (const Index at : order) {
      planets.push_back(std::move(*made[at]));
      if (planets.back().layout().channels != planets[0].layout().channels) {
        throw std::invalid_argument("the planets of a batch must have the same wavelengths");
      }
    }
    refine_nuisance(planets, known, learnt, execution);
    parallel_for(count, execution, [&](Index at) {
      depths[at] = depths_of(planets[at]);
      describe(planets[at], spectra[at]);
    });
    if (count > 0) wavelength = planets[0].leader().wavelength;
  }

  Indices order;
  Vector wavelength;
  std::vector<Depths> depths;
  std::vector<Spectrum> spectra;
  Population learnt;
};

void report_plain(const Depths& depths, Spectrum& spectrum) {
  const auto alive = depths.weight.array() > 0;
  const Vector variance =
      depths.weight.cwiseInverse() + depths.shared.colwise().squaredNorm().transpose();
  const Vector depth = alive.select(depths.value, std::nan(""));
  const Vector sigma = alive.select(variance.cwiseSqrt(), std::nan(""));
  spectrum.depth.assign(depth.begin(), depth.end());
  spectrum.sigma.assign(sigma.begin(), sigma.end());
  spectrum.shared_error = to_table(depths.shared);
  spectrum.flags = depths.flags;
}

}  // namespace

std::vector<Spectrum> combine(std::span<const Planet> planets, bool, const Population& population,
                              const Execution& execution) {
  Batch batch(planets, population, execution);
  std::vector<Spectrum> spectra(planets.size());
  parallel_for(std::ssize(planets), execution, [&](Index at) {
    report_plain(batch.depths[at], batch.spectra[at]);
    spectra[batch.order[at]] = std::move(batch.spectra[at]);
  });
  return spectra;
}

Population learn_population(std::span<const Planet> planets, MatrixView<const double>,
                            const Execution& execution) {
  return Batch(planets, {}, execution).learnt;
}

Spectrum fit_transit(const Curves& curves, const Assumptions& assumptions, bool spectral_prior,
                     const Execution& execution) {
  const VisitSummary summary = measure_visit(curves, assumptions, execution);
  const Planet planet{summary.packed};
  return combine({&planet, 1}, spectral_prior, {}, execution)[0];
}

}  // namespace ariel_fast::engine
