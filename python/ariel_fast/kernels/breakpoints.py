"""The four contacts of a flat-bottomed transit."""

from typing import TypeAlias

from numpy.typing import ArrayLike

from ariel_fast._core import kernels
from ariel_fast.base.arrays import as_vector
from ariel_fast.base.errors import InputError
from ariel_fast.base.runtime import thread_count
from ariel_fast.kernels.arguments import as_whole

Contacts: TypeAlias = tuple[int, int, int, int]


def find_breakpoints(
    y: ArrayLike,
    *,
    time: ArrayLike | None = None,
    split: int | None = None,
    margin: int = 10,
    threads: int | None = None,
) -> Contacts:
    """Find `(p1, p2, p3, p4)` such that ingress is `y[p1:p2]` and egress is `y[p3:p4]`.

    Each half of the curve is fitted with two quadratics and the straight ramp that joins their
    ends, as in greySnow's 4th place solution of the 2024 Ariel Data Challenge. The result has the
    least squared error of all pairs. It does not say whether there is a transit at all.

    Args:
        y: (samples,) a white light curve of at most 300,000 samples. NaNs are left out.
        time: (samples,) increasing times. The default is even steps.
        split: An index inside the transit. The default is the middle.
        margin: The fewest samples that a quadratic may have, at least 3.
        threads: The most threads to use.
    """
    values = as_vector(y, "y")
    count = len(values)
    arguments = (
        None if time is None else as_vector(time, "time", count),
        count // 2 if split is None else as_whole(split, "split", 0, count),
        as_whole(margin, "margin", 3, 10**6),
        thread_count(threads),
    )
    try:
        return kernels.find_breakpoints(values, *arguments)
    except ValueError as error:
        raise InputError(f"cannot find breakpoints in {count} samples: {error}") from error
