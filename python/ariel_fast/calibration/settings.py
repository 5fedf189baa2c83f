"""The settings that choose and order the steps of calibration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any

from ariel_fast.base.errors import InputError
from ariel_fast.calibration.bad_pixels import FillBad, MaskDead, MaskSaturated
from ariel_fast.calibration.foreground import Foreground
from ariel_fast.calibration.jitter import Jitter
from ariel_fast.calibration.recipe import Adc, CosmicRays, Dark, DropLastPair, Flat, Linearity
from ariel_fast.calibration.step import Step

VERSION = 1

_RECIPE = (Adc(), MaskDead(), Linearity(), Dark(), Flat())
_DEFAULT = (
    *_RECIPE,
    DropLastPair(),
    CosmicRays(),
    MaskSaturated(),
    FillBad(),
    Foreground(),
    Jitter(),
)
_EXTRACTIONS = ("weighted", "sum")


@dataclass(frozen=True)
class Calibration:
    """How raw reads become light curves.

    Attributes:
        steps: In order. Each is a `Step`, or what `Step.from_dict` takes.
        binning: AIRS pairs in one row. FGS1 is binned onto the same times.
        extraction: "weighted" by each pixel's noise, or the plain "sum" of a wider window.
        double: Whether to work in float64. The rounding of float32 is far below the noise.
    """

    steps: Sequence[Step] = _DEFAULT
    binning: int = 5
    extraction: str = "weighted"
    double: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.steps, str) or not isinstance(self.steps, Sequence):
            raise InputError(f"steps must be a list of calibration steps, not {self.steps!r}")
        if not isinstance(self.binning, Integral) or self.binning < 1:
            raise InputError(f"binning must be a whole number of pairs, not {self.binning!r}")
        if self.extraction not in _EXTRACTIONS:
            raise InputError(f"extraction must be 'weighted' or 'sum', not {self.extraction!r}")
        if self.double not in (True, False):
            raise InputError(f"double must be true or false, not {self.double!r}")
        steps = tuple(s if isinstance(s, Step) else Step.from_dict(s) for s in self.steps)
        object.__setattr__(self, "steps", steps)

    @classmethod
    def organisers(cls, binning: int = 30) -> "Calibration":
        """The challenge organisers' recipe, with the linearity correction switched on."""
        return cls(_RECIPE, binning, "sum", double=True)

    def with_steps(self, *steps: Step) -> "Calibration":
        """A copy with `steps` at the end. One of a kind already present takes its place."""
        given = {type(step): step for step in steps}
        present = {type(step) for step in self.steps}
        kept = [given.get(type(step), step) for step in self.steps]
        return replace(self, steps=kept + [step for step in steps if type(step) not in present])

    def without(self, *kinds: type[Step]) -> "Calibration":
        """A copy without the steps of these kinds."""
        return replace(self, steps=[step for step in self.steps if not isinstance(step, kinds)])

    def to_dict(self) -> dict[str, Any]:
        """The settings in a form that suits JSON."""
        return {
            "version": VERSION,
            "steps": [step.to_dict() for step in self.steps],
            "binning": int(self.binning),
            "extraction": self.extraction,
            "double": bool(self.double),
        }

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> "Calibration":
        """Undo `to_dict`. Settings that are left out take their defaults."""
        given = dict(settings)
        if (version := given.pop("version", VERSION)) != VERSION:
            raise InputError(
                f"these calibration settings have format {version}. Upgrade ariel_fast"
            )
        names = [field.name for field in fields(cls)]
        if unknown := [name for name in given if name not in names]:
            raise InputError(f"calibration has no setting {unknown[0]!r}, only {', '.join(names)}")
        return cls(**given)
