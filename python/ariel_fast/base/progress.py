"""Progress bars on standard error."""

from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def track(items: Iterable[Item], total: int | None, unit: str, show: bool) -> Iterable[Item]:
    """Pass `items` through. If `show` is set, a bar appears once they have taken two seconds."""
    if not show:
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, unit=unit, delay=2, mininterval=1)
