"""A flat transit with smooth ramps on a polynomial drift. Time is `x`, rising from -1 to 1."""

from typing import NamedTuple

from ariel_fast._core import published
from ariel_fast.base.arrays import Floats


class Window(NamedTuple):
    """The middles of the two ramps, and the length of each."""

    ingress: float
    egress: float
    ramp: float

    def contacts(self, stretch: float = 1.0) -> tuple[float, float, float, float]:
        """The ends of the ramps, if these were `stretch` times as long."""
        half = stretch * self.ramp / 2
        return self.ingress - half, self.ingress + half, self.egress - half, self.egress + half


class WindowFit(NamedTuple):
    """The model `P(x) * (1 - depth * W(x))`. `drift` holds the Chebyshev coefficients of P."""

    window: Window
    depth: float
    drift: Floats
    squared_error: float

    @classmethod
    def of(cls, fit: tuple[tuple[float, float, float], float, Floats, float]) -> "WindowFit":
        """From the tuple that the core gives."""
        return cls(Window(*fit[0]), *fit[1:])

    def derivatives(self, x: Floats) -> Floats:
        """(parameters, samples): in each term of the drift, then depth, ingress, egress, ramp."""
        return published.window_derivatives(x, self.window, self.depth, self.drift)


def fit_window(x: Floats, y: Floats, degree: int, start: Window | None = None) -> WindowFit:
    """Fit finite samples. Without a `start`, search the whole curve for the likeliest dip."""
    first = start or published.find_dip(x, y, degree)
    return WindowFit.of(published.fit_window(x, y, first, degree))
