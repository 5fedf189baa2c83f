"""Transmission spectra of isothermal atmospheres, with schematic molecular bands.

The transit radius grows by a scale height for each e-fold of opacity (Lecavelier des Etangs et al.
2008). Bands lie where the molecules' do, but their shapes and strengths are only plausible.
"""

from collections.abc import Sequence

import numpy as np

from ariel_fast.base.arrays import Floats

BANDS = {
    "H2O": ((1.87, 0.09, 0.15), (2.68, 0.14, 1.0), (3.15, 0.22, 0.06)),
    "CH4": ((2.32, 0.10, 0.08), (3.32, 0.13, 1.0), (3.85, 0.12, 0.02)),
    "CO2": ((2.01, 0.04, 0.02), (2.69, 0.03, 0.8), (2.78, 0.04, 1.0)),
    "CO": ((2.35, 0.05, 1.0),),
    "NH3": ((1.98, 0.05, 0.6), (2.26, 0.07, 0.7), (3.0, 0.10, 1.0)),
    "HCN": ((3.02, 0.06, 1.0), (3.57, 0.07, 0.15)),
    "H2S": ((1.94, 0.05, 0.3), (2.64, 0.08, 1.0), (3.72, 0.13, 0.3)),
    "C2H2": ((2.45, 0.05, 0.04), (3.05, 0.05, 1.0), (3.75, 0.06, 0.03)),
}
"""Each band's centre and width in µm, and its relative strength."""


def draw_altitude(rng: np.random.Generator, wavelength: Floats, molecules: Sequence[str]) -> Floats:
    """The height at which an atmosphere turns opaque, in scale heights above its clouds."""
    opacity = 1 + 10 ** rng.uniform(-1.5, 1) * wavelength**-4  # clouds, and haze above them
    broadening = rng.uniform(0.9, 1.15)
    for name, bands in BANDS.items():
        abundance = 10 ** rng.uniform(-1, 2.5) * (rng.random() < (0.9 if name == "H2O" else 0.6))
        for centre, width, strength in bands if name in molecules else ():
            offset = (wavelength - centre) / (width * broadening)
            # Wings fall off exponentially, and branches of lines ripple the band.
            profile = np.exp(2 - 2 * np.hypot(1, offset)) * (1 + 0.15 * np.cos(7 * offset))
            opacity += abundance * strength * profile
    return np.log(opacity)
