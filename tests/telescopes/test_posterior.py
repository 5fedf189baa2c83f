"""The fit's Gaussian posterior against sampling the same model with emcee."""

import numpy as np
import pytest

from ariel_fast import fit, transit_model
from support.observations import LIMB, ORBIT, continuous, observe

emcee = pytest.importorskip("emcee")


def sample(time, flux, period, limb, limb_sigma, start, steps):
    """Draws of the mid-time, a/Rs, impact, a shift of u1 and u2, and each channel's depth.

    Each channel's level, slope and noise are integrated out exactly.
    """
    line = np.linalg.qr(np.vander(time - time.mean(), 2))[0]

    def log_posterior(x):
        if not (0 <= x[2] < 1 and x[1] > 2 and x[5:].min() > 0):
            return -np.inf
        orbit = {"period": period, "mid_time": x[0], "a_rs": x[1], "impact": x[2]}
        darkening = np.add(limb, limb_sigma * x[3:5])
        model = transit_model(time, np.sqrt(x[5:]), **orbit, limb_darkening=darkening, threads=1)
        ratio = flux / model
        residuals = (ratio - line @ (line.T @ ratio)) * model
        return -(len(time) - 2) / 2 * np.log((residuals**2).sum(axis=0)).sum() - x[3:5] @ x[3:5] / 2

    centre, spread = np.transpose(start)
    state = emcee.State(
        np.random.default_rng(0).normal(centre, spread / 3, (24, len(centre))),
        random_state=np.random.RandomState(0).get_state(),
    )
    sampler = emcee.EnsembleSampler(24, len(centre), log_posterior, moves=emcee.moves.DEMove())
    sampler.run_mcmc(state, steps)
    return sampler.get_chain(discard=steps // 6, flat=True)


def compare(time, wavelength, flux, period, limb, limb_sigma, steps=1500):
    """Our means less emcee's, and our sigmas, in emcee's sigmas: the orbit's, then the depths'."""
    settings = {"limb_darkening": limb, "limb_sigma": limb_sigma, "drift_degree": 1, "detect": ()}
    spectrum = fit(time, wavelength, flux, period=period, exposure=0, **settings)
    orbit = [spectrum.parameters[name] for name in ("mid_time", "a_rs", "impact")]
    depths = list(zip(spectrum.depth, spectrum.sigma, strict=True))
    draws = sample(time, flux, period, limb, limb_sigma, [*orbit, (0, 1), (0, 1), *depths], steps)
    draws = np.delete(draws, [3, 4], axis=1)
    mean, sigma = np.transpose(orbit + depths)
    return (mean - draws.mean(axis=0)) / draws.std(axis=0), sigma / draws.std(axis=0)


@pytest.mark.parametrize(("channels", "limb_sigma"), [(1, 0.1), (3, 0)])
def test_the_posterior_is_that_of_emcee(channels, limb_sigma):
    curves, _ = observe(continuous(250), channels, noise=2e-4, exposure=0)
    arrays = curves.time, curves.wavelength, curves.flux
    shift, ratio = compare(*arrays, ORBIT["period"], LIMB, limb_sigma)
    assert np.abs(shift).max() < 0.2
    assert np.abs(ratio - 1).max() < 0.15
