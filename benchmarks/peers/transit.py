"""batman and PyTransit, set up once and then called with new parameters, as a fit calls them."""

from itertools import cycle

import numpy as np


def batman_curves(time, radius, limb, period, a_rs, inclination):
    """The orbit moves between calls, but batman keeps its separations from channel to channel."""
    import batman

    model = batman.TransitParams()
    model.t0, model.per, model.a, model.inc, model.ecc, model.w = (
        0,
        period,
        a_rs,
        inclination,
        0,
        90,
    )
    model.limb_dark = {2: "quadratic", 4: "nonlinear"}[limb.shape[1]]
    model.rp, model.u = radius[0], list(limb[0])
    curve = batman.TransitModel(model, time)
    mid_times, channels = cycle([0, 1e-9]), list(zip(radius.tolist(), limb.tolist(), strict=True))

    def call():
        model.t0, fluxes = next(mid_times), []
        for model.rp, model.u in channels:
            fluxes.append(curve.light_curve(model))
        return fluxes

    return call


def pytransit_curves(name, time, radius, limb, period, a_rs, inclination, **settings):
    """`name` is one of PyTransit's models. TSModel is the one made for many channels."""
    import pytransit

    law = [] if name == "QuadraticModel" else [{2: "quadratic", 4: "nonlinear"}[limb.shape[1]]]
    model = getattr(pytransit, name)(*law, **settings)
    model.set_data(time)
    if name != "TSModel":
        (radius,), (limb,) = radius, limb
    orbit = 0.0, period, a_rs, np.radians(inclination)
    return lambda: model.evaluate(radius, limb, *orbit)
