"""The default method, from curves in memory."""

import numpy as np
import pytest

import ariel_fast
from ariel_fast.methods import Joint
from harness import Peers

peers = Peers("joint")


@pytest.mark.parametrize("times", [1125, 11250])
def test_one_planet(bench, times):
    planet = ariel_fast.simulate_curves(year=2025, visits=1, times=times)[0]
    case = bench("method joint", f"one planet, {times:,} x 283")
    case.ours(lambda _: Joint()(planet.curves, star=planet.star), threads=(1,))
    case.peer("batman, SciPy", lambda: peers.batman_and_scipy(planet.curves, planet.star))
    case.limit("one read of the input", planet.curves.flux.max)


@pytest.mark.parametrize("count", [100, 1000])
def test_batch(bench, quick, count):
    distinct = ariel_fast.simulate_curves(3 if quick else 100, year=2025, visits=1)
    planets = dict(enumerate(distinct * (1 if quick else count // 100)))
    curves = {at: planet.curves for at, planet in planets.items()}
    stars = {at: planet.star for at, planet in planets.items()}
    case = bench("method joint", f"a planet of {count:,}", per=len(planets))
    case.ours(
        lambda threads: ariel_fast.predict(curves, stars=stars, threads=threads, progress=False)
    )
    if count == 100:
        case.peer(
            "batman, SciPy",
            lambda: np.array([peers.batman_and_scipy(p.curves, p.star) for p in planets.values()]),
            once=True,
        )
