"""The score of the Ariel Data Challenge, as its organisers defined it for each year."""

from dataclasses import dataclass

import numpy as np

from ariel_fast.base.arrays import Floats
from ariel_fast.base.errors import InputError

POPULATION = {2024: (0.0025517146, 0.0017261974), 2025: (0.0146890195, 0.0106613353)}
"""The mean and standard deviation of each year's training depths. Predicting them scores 0."""

_LEAST_SIGMA = 1e-15
_IDEAL_SIGMA = 1e-5
_FGS1_IDEAL_SIGMA = {2024: 1e-5, 2025: 1e-6}
_FGS1_WEIGHT_2025 = 57.846


@dataclass(frozen=True)
class Score:
    """The metric and the figures that explain it. `float(score)` is the metric.

    Attributes:
        score: As on the leaderboard: clipped to between 0 and 1.
        unclipped: The same before clipping; below 0 it shows how overconfident the sigmas are.
        rmse_ppm: The root mean square of depth minus truth.
        bias_ppm: Its mean.
        within_1_sigma: The share of depths within one sigma of the truth; 0.68 is honest.
        worst_planet_z: The largest of the planets' root mean squares of error over sigma.
        planets: How many were scored.
        year: Whose metric this is.
    """

    score: float
    unclipped: float
    rmse_ppm: float
    bias_ppm: float
    within_1_sigma: float
    worst_planet_z: float
    planets: int
    year: int

    def __float__(self) -> float:
        return self.score

    def __format__(self, spec: str) -> str:
        return format(self.score, spec) if spec else str(self)

    def __str__(self) -> str:
        clipped = "" if self.score == self.unclipped else f"  unclipped {self.unclipped:.4f}"
        return (
            f"score {self.score:.4f}{clipped}  rmse_ppm {self.rmse_ppm:.1f}  "
            f"bias_ppm {self.bias_ppm:.1f}  within_1_sigma {self.within_1_sigma:.3f}  "
            f"worst_planet_z {self.worst_planet_z:.2f}  planets {self.planets}  year {self.year}"
        )


def check_year(year: int) -> int:
    if year not in POPULATION:
        raise InputError(f"year must be {' or '.join(map(str, POPULATION))}, not {year!r}")
    return year


def planet_scores(truth: Floats, depth: Floats, sigma: Floats, year: int) -> Floats:
    """Each planet's unclipped score, scaled so that their mean is the score of the set.

    The arrays are (planets, channels), with FGS1 in the first channel.
    """
    mean, spread = POPULATION[check_year(year)]
    ideal = np.full(truth.shape[1], _IDEAL_SIGMA)
    ideal[0] = _FGS1_IDEAL_SIGMA[year]
    sigma = np.maximum(sigma, _LEAST_SIGMA)
    # Minus the log likelihoods, without the constant that they share.
    reference = 0.5 * np.square((truth - mean) / spread) + np.log(spread)
    gained = reference - 0.5 * np.square((truth - depth) / sigma) - np.log(sigma)
    possible = reference - np.log(ideal)
    if year == 2024:
        return gained.mean(axis=1) / possible.mean()
    weights = np.ones(truth.shape[1])
    weights[0] = _FGS1_WEIGHT_2025
    return np.average(gained / possible, axis=1, weights=weights)


def evaluate(truth: Floats, depth: Floats, sigma: Floats, year: int) -> Score:
    """Score (planets, channels) arrays whose rows match."""
    if not truth.shape == depth.shape == sigma.shape:
        raise InputError(f"the labels have the shape {truth.shape}, the depths {depth.shape}")
    unclipped = float(planet_scores(truth, depth, sigma, year).mean())
    error = depth - truth
    squared_z = np.square(error / np.maximum(sigma, _LEAST_SIGMA))
    return Score(
        score=min(max(unclipped, 0.0), 1.0),
        unclipped=unclipped,
        rmse_ppm=1e6 * float(np.sqrt(np.square(error).mean())),
        bias_ppm=1e6 * float(error.mean()),
        within_1_sigma=float((squared_z < 1).mean()),
        worst_planet_z=float(np.sqrt(squared_z.mean(axis=1).max())),
        planets=len(truth),
        year=year,
    )
