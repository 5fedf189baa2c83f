"""The star's image on each detector, and the pointing that moves it."""

from collections.abc import Callable

import numpy as np

from ariel_fast.base.arrays import Floats
from ariel_fast.simulation import instrument

SIDE = 32
"""The rows of both detectors, and the columns of FGS1."""
_FGS1_JITTER, _AIRS_JITTER = 0.1, 0.013  # pixels, from one exposure to the next
_HALO = 0.17  # the share of the light outside the core


def draw_pointing(rng: np.random.Generator, pairs: int, scale: float) -> tuple[Floats, Floats]:
    """The (x, y) shifts of FGS1 and of AIRS, in their pixels, for each of their exposures."""
    each = instrument.FGS1_PAIRS_EACH
    fast = np.array([instrument.wander(rng, pairs * each, memory=1.5) for _ in "xy"])
    slow = fast.reshape(2, pairs, each).mean(axis=2)
    return scale * _FGS1_JITTER * fast, scale * _AIRS_JITTER * slow / slow.std()


def pointing_weights(shift: Floats) -> Floats:
    """(6, exposures): what multiplies each shape of an image."""
    x, y = shift
    return np.array([np.ones_like(x), x, y, x * x, x * y, y * y])


def draw_fgs1_image(rng: np.random.Generator, electrons: float) -> Floats:
    """(32, 32, 6): a round core and halo, to second order in the pointing."""
    y, x = np.indices((SIDE, SIDE)) - rng.normal(15.5, 0.1, (2, 1, 1))
    width = rng.uniform(1.15, 1.3)
    # Pixels respond unevenly within themselves, so even the summed light follows the pointing.
    tilt = rng.uniform(0.01, 0.03, 2) * rng.choice([-1, 1], 2)

    def shifted(dx: float, dy: float) -> Floats:
        squared = (x - dx) ** 2 + (y - dy) ** 2
        image = _mix(np.exp(-0.5 * squared / width**2), (1 + squared / 9) ** -1.5, axis=None)
        return electrons * image * (1 + tilt @ [dx, dy])

    return _expand(shifted)


def draw_airs_image(
    rng: np.random.Generator, electrons: Floats, wavelength: Floats, wings: bool
) -> Floats:
    """(32, columns, 6): a spectrum. Only with `wings` does it light the outer rows."""
    y = np.arange(SIDE)[:, None] - rng.normal(15.6, 0.1)
    width = rng.uniform(0.95, 1.05) * np.hypot(0.7, 0.33 * wavelength)
    halo_width = rng.uniform(2.6, 4.2)
    slope = np.gradient(np.log(electrons))

    def shifted(dx: float, dy: float) -> Floats:
        squared = (y - dy) ** 2
        halo = 1 / (1 + squared / halo_width**2) if wings else np.exp(-0.5 * squared / 2.3**2)
        image = _mix(np.exp(-0.5 * squared / width**2), halo, axis=0)
        return electrons * np.exp(-slope * dx) * image

    return _expand(shifted)


def _mix(core: Floats, halo: Floats, axis: int | None) -> Floats:
    return (1 - _HALO) * core / core.sum(axis) + _HALO * halo / halo.sum(axis)


def _expand(shifted: Callable[[float, float], Floats]) -> Floats:
    """The shapes that `pointing_weights` multiplies, fitted to a stencil of small shifts."""
    stencil = 0.1 * (np.indices((3, 3)).reshape(2, 9) - 1.0)
    images = np.stack([shifted(dx, dy) for dx, dy in stencil.T], axis=-1)
    return images @ np.linalg.pinv(pointing_weights(stencil))
