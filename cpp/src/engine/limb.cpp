#include "engine/limb.hpp"

#include <algorithm>
#include <cmath>

namespace ariel_fast::engine {

Matrix law_from_terms() {
  // Gram-Schmidt over the disc on mu, mu², mu^(1/2) and mu^(3/2), with the constant taken out.
  constexpr int kOrder[] = {1, 3, 0, 2};
  Matrix gram(4, 4);
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      const double a = (kOrder[i] + 1) / 2.0, b = (kOrder[j] + 1) / 2.0;
      gram(i, j) = 2 / (a + b + 2) - 4 / ((a + 2) * (b + 2));
    }
  }
  const Matrix orthogonal = Inverse(gram).root;
  Matrix law = Matrix::Zero(4, 4);
  law(1, 0) = 1;
  law(1, 1) = 2;
  law(3, 1) = -1;
  for (int term = 2; term < 4; ++term) {
    for (int i = 0; i < 4; ++i) law(kOrder[i], term) = orthogonal(term, i) / orthogonal(term, term);
  }
  return law;
}

LimbDarkening limb_law(const Vector& terms, bool four_terms) {
  if (!four_terms && terms[2] == 0 && terms[3] == 0) {
    return {LimbLaw::kQuadratic, {terms[0], terms[1], 0, 0}};
  }
  const Vector law = times(law_from_terms(), terms);
  return {LimbLaw::kNonlinear, {law[0], law[1], law[2], law[3]}};
}

Matrix terms_of_coefficients(MatrixView<const double> coefficients, const Indices& channels) {
  Matrix given = Matrix::Zero(kLimbTerms, std::ssize(channels));
  for (Index at = 0; at < given.cols(); ++at) {
    for (Index n = 0; n < coefficients.cols; ++n) given(n, at) = coefficients(channels[at], n);
  }
  if (coefficients.cols == 2) return given;
  const Matrix law = law_from_terms();
  return times(Inverse(t_times(law, law)).full(), t_times(law, given));
}

Vector disc_flux(const Matrix& terms) {
  const Vector dimming{{1 / 5.0, 2 / 6.0, 3 / 7.0, 4 / 8.0}};
  return 1 - t_times(terms, t_times(law_from_terms(), dimming)).array();
}

Matrix typical_terms(const Vector& wavelength) {
  Matrix terms = Matrix::Zero(kLimbTerms, wavelength.size());
  for (Index at = 0; at < wavelength.size(); ++at) {
    // The darkening at the edge, u1 + u2, fades as a power of the wavelength, and u1 faster.
    const double microns = std::clamp(wavelength[at], 0.35, 15.0);
    const double edge = 0.5 * std::pow(microns, -0.6), linear = 0.26 * std::pow(microns, -1.1);
    terms.col(at) << linear, edge - linear, 0.2, 0;
  }
  return terms;
}

Gaussian generic_limb_prior(const Layout& layout) {
  constexpr double kStarToStar = 0.25;  // relative, and the same in every sensor
  constexpr double kEdge = 0.06, kTrade = 0.06, kRootTerm = 0.35, kLastTerm = 1;
  const Index size = layout.limb_parameters;
  Gaussian prior{Vector::Zero(size), Matrix::Zero(size, size)};
  for (const Sensor& sensor : layout.sensors) {
    const Index orders = sensor.orders(), u1 = sensor.first_limb, u2 = u1 + orders;
    const Matrix typical = typical_terms(sensor.wavelength);
    const Matrix fitted = times(times_t(typical, sensor.polynomials),
                                Inverse(times_t(sensor.polynomials, sensor.polynomials)).full());
    const double width = std::log(sensor.wavelength.maxCoeff() / sensor.wavelength.minCoeff());
    for (Index order = 0; order < orders; ++order) {
      const double smooth = order == 0 ? 1 : 0.3 * width * std::pow(0.4, order - 1) + 1e-3;
      const double edge = square(kEdge * smooth), trade = square(kTrade * smooth);
      for (const Index term : {0, 1}) {
        const Index at = u1 + term * orders + order;
        prior.mean[at] = fitted(term, order);
        prior.covariance(at, at) = edge / 2 + trade + (order > 0) * square(prior.mean[at] / 2);
      }
      prior.covariance(u1 + order, u2 + order) = prior.covariance(u2 + order, u1 + order) = -trade;
    }
    const Index extra = u2 + orders;
    prior.mean[extra] = fitted(2, 0);
    prior.covariance(extra, extra) = square(kRootTerm);
    prior.covariance(extra + 1, extra + 1) = square(kLastTerm);
  }
  prior.covariance += square(kStarToStar) * prior.mean * prior.mean.transpose();
  return prior;
}

}  // namespace ariel_fast::engine
