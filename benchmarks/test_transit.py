import numpy as np
import pytest

import ariel_fast
from harness import Peers

peers = Peers("transit")
ORBIT = {"period": 4.0, "a_rs": 9.0, "inclination": 87.5}
LAWS = {"quadratic": (0.3, 0.2), "four-term": (0.6, -0.35, 0.6, -0.25)}

pytestmark = pytest.mark.filterwarnings("ignore")  # what the peers import is not ours to fix


def inputs(times, channels, law):
    """Two thirds of the times are in transit. Depths vary by 2%, and limb darkening by half."""
    radius = 0.12 * (1 + np.random.default_rng(0).uniform(-0.005, 0.005, channels))
    limb = np.outer(np.linspace(1, 0.5, channels), LAWS[law])
    return np.linspace(-0.11, 0.11, times), radius, limb


@pytest.mark.parametrize(
    ("times", "channels", "law"),
    [(1125, 283, "quadratic"), (1125, 283, "four-term"), (10_000, 1000, "quadratic")],
)
def test_many_channels(bench, quick, times, channels, law):
    time, radius, limb = given = inputs(100 if quick else times, channels, law)
    case = bench(f"transit_model, {law}", f"{times:,} times x {channels:,} channels")
    case.ours(
        lambda threads: ariel_fast.transit_model(
            time, radius, limb_darkening=limb, threads=threads, **ORBIT
        )
    )
    case.limit("writing the result", lambda: np.ones((len(time), channels)))
    if times < 10_000:
        case.peer("batman", prepare=lambda: peers.batman_curves(*given, **ORBIT))
    for threads in () if quick else (1, 2):  # PyTransit compiles for half a minute
        case.peer(
            f"PyTransit TSModel, nthreads={threads}",
            prepare=lambda n=threads: peers.pytransit_curves(
                "TSModel", *given, nthreads=n, **ORBIT
            ),
        )


@pytest.mark.parametrize("times", [100, 1125])
def test_one_channel(bench, quick, times):
    time, radius, limb = given = inputs(times, 1, "quadratic")
    radius, limb = radius.item(), limb[0]
    case = bench("transit_model, quadratic", f"{times:,} times")
    case.ours(
        lambda _: ariel_fast.transit_model(time, radius, limb_darkening=limb, **ORBIT), threads=(1,)
    )
    case.peer("batman", prepare=lambda: peers.batman_curves(*given, **ORBIT))
    if not quick:
        case.peer(
            "PyTransit RoadRunnerModel",
            prepare=lambda: peers.pytransit_curves("RoadRunnerModel", *given, **ORBIT),
        )
        case.peer(
            "PyTransit QuadraticModel, interpolated",
            prepare=lambda: peers.pytransit_curves(
                "QuadraticModel", *given, interpolate=True, **ORBIT
            ),
        )
