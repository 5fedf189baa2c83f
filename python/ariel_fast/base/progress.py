"""Progress bars on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

QUIET_SECONDS = 2.0


def track(items: Iterable[Item], total: int | None, unit: str, show: bool) -> Iterator[Item]:
    """Pass `items` through. If `show` is set, a bar appears once they have taken two seconds."""
    remaining, due = iter(items), time.monotonic() + QUIET_SECONDS
    for done, item in enumerate(remaining, 1):
        yield item
        if show and done != total and time.monotonic() > due:
            from tqdm import tqdm  # only now: importing it takes as long as a small job

            pause = 1 if sys.stderr.isatty() else 10  # a log keeps every redrawn bar
            yield from tqdm(remaining, total=total, initial=done, unit=unit, mininterval=pause)
