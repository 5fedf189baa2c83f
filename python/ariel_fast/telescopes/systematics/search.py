"""Choosing a visit's systematics by their evidence, one at a time."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ariel_fast.base.arrays import Floats
from ariel_fast.data.curves import LightCurves
from ariel_fast.engine import Assumptions, WhiteFit, fit_white
from ariel_fast.telescopes.systematics.hubble import Orbits
from ariel_fast.telescopes.systematics.scan import Proposal, Scan, colours_of
from ariel_fast.telescopes.systematics.terms import Family, Term, listed, ramps, spots, steps

MOST_TERMS = 8
ROWS_PER_TERM = 6
LEAST_LOG_ODDS = 2.0  # about seven to one
_REPEATABLE = ("step", "spot", "breathing")


class Choice(NamedTuple):
    """Found terms, and the white fit that has them."""

    terms: list[Term]
    fit: WhiteFit


class Search:
    """The search of one visit.

    Args:
        white: The white curve, sorted and with no missing point.
        bands: (times, bands) broad bands, in which an effect that cancels in white still shows.
        given: Terms that are always fitted.
        effects: The kinds of effect to look for.
    """

    def __init__(
        self,
        white: LightCurves,
        bands: Floats,
        assumptions: Assumptions,
        orbits: Orbits | None,
        given: Sequence[Term],
        effects: Collection[str],
    ) -> None:
        self._white, self._time, self._assumptions = white, white.time, assumptions
        self._colours = colours_of(bands, white.flux[:, 0])
        self._given, self._with_spots = given, "spot" in effects
        self._families: dict[str, Family] = {}
        self._seeds = []
        if orbits and "hook" in effects:
            self._families |= orbits.families()
            self._seeds.append(orbits.hook())  # without it a shallow transit is not found
        if "ramp" in effects and not orbits:
            self._families["ramp"] = ramps(self._time)
        if "step" in effects and not orbits:  # a step between orbits would mimic the transit
            self._families["step"] = steps(self._time)

    def run(self) -> Choice:
        choice = self._refine(self._fit(self._seeds))
        for _ in range(min(MOST_TERMS, len(self._time) // ROWS_PER_TERM)):
            odds, better = max(self._additions(choice), default=(0, choice), key=lambda x: x[0])
            if odds < LEAST_LOG_ODDS:
                break
            choice = self._refine(better)
        return self._prune(choice)

    def _fit(self, terms: list[Term]) -> Choice:
        white = self._white
        regressors = {str(at): term.values for at, term in enumerate([*self._given, *terms])}
        curves = LightCurves(
            white.time,
            white.wavelength,
            white.flux,
            white.flux_err,
            exposure=white.exposure,
            regressors=regressors,
        )
        return Choice(terms, fit_white(curves, self._assumptions))

    def _scan(self, fit: WhiteFit, terms: Sequence[Term]) -> Scan:
        degree = self._assumptions.drift_degree
        return Scan(self._time, fit, self._colours, [*self._given, *terms], degree)

    def _family(self, kind: str, fit: WhiteFit) -> Family:
        if kind == "spot":
            return spots(self._time, fit.transit, fit.mid_time, fit.duration)
        return self._families[kind]

    def _additions(self, choice: Choice) -> list[tuple[float, Choice]]:
        """For each kind with a promising candidate, its log odds and the choice that has it."""
        terms, fit = choice
        kinds = [*self._families, *["spot"] * bool(self._with_spots and fit.transit.min() < 1)]
        present = {term.kind for term in [*self._given, *terms]}
        scan = self._scan(fit, terms)
        additions = []
        for kind in (kind for kind in kinds if kind in _REPEATABLE or kind not in present):
            family = self._family(kind, fit)
            proposal = scan.best(family, kind != "spot")
            if self._log_odds(proposal.white_gain - self._penalty, proposal, family) > 0:
                trial = self._fit([*terms, proposal.term])
                gain = trial.fit.log_evidence - fit.log_evidence
                additions.append((self._log_odds(gain, proposal, family), trial))
        return additions

    @property
    def _penalty(self) -> float:
        """About what one more parameter costs in log evidence (Schwarz 1978)."""
        return math.log(len(self._time)) / 2

    def _log_odds(self, white_gain: float, proposal: Proposal, family: Family) -> float:
        """The odds for a term, allowing for red noise and for the number of places searched."""
        white = (white_gain + self._penalty) / proposal.redness - self._penalty
        colour = proposal.colour_gain - self._penalty
        return max(white, colour, white + colour) - math.log(family.choices)

    def _refine(self, choice: Choice) -> Choice:
        """Each term's shape again, now that the others and the transit have moved."""
        for _ in range(3):
            terms, fit = list(choice.terms), choice.fit
            for at, term in enumerate(terms):
                if term.kind != "spot" or fit.transit.min() < 1:
                    scan = self._scan(fit, terms[:at] + terms[at + 1 :])
                    terms[at] = scan.best(self._family(term.kind, fit), term.kind != "spot").term
            if [term.description for term in terms] == [term.description for term in choice.terms]:
                break
            trial = self._fit(terms)
            if trial.fit.log_evidence < fit.log_evidence - self._penalty:
                break
            choice = trial
        return choice

    def _prune(self, choice: Choice) -> Choice:
        """Without the terms that only stood in for ones found later."""
        for term in choice.terms[:-1] if choice.terms[1:] else choice.terms[: len(self._seeds)]:
            without = self._fit([other for other in choice.terms if other is not term])
            scan = self._scan(choice.fit, without.terms)
            alone = listed([term], 1)
            gain = choice.fit.log_evidence - without.fit.log_evidence
            if self._log_odds(gain, scan.best(alone, term.kind != "spot"), alone) < 0:
                choice = without
        return choice
