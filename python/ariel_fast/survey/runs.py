"""Doing one task for each visit: on threads, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from ariel_fast.base.errors import InputError
from ariel_fast.base.progress import track
from ariel_fast.base.runtime import thread_count
from ariel_fast.data.star import StarInfo
from ariel_fast.survey.sources import Source
from ariel_fast.survey.visits import Visit

if TYPE_CHECKING:
    from distributed import Client

Result = TypeVar("Result")
Scheduler: TypeAlias = "str | Client"
Task: TypeAlias = Callable[[Visit, StarInfo, int], Result]
"""Called with a visit, its star and the threads that it may use."""

# Memory, not cores, limits how many raw visits are decoded at once. Each gets a share of threads.
RAW_VISITS_AT_ONCE = 2


@dataclass(frozen=True)
class Run:
    """How to work through a data set. None of it changes the results.

    Attributes:
        threads: In all; None for as many as this process may have.
        progress: Whether to show a bar.
        strict: Whether the first fault raises InputError.
        cache: A folder that keeps each visit's measurement, so that a broken run resumes.
        scheduler: A Dask scheduler's address, or a Client.
        workers: The size of a Dask cluster to start on this machine.
    """

    threads: int | None = None
    progress: bool = False
    strict: bool = False
    cache: str | os.PathLike[str] | None = None
    scheduler: "Scheduler | None" = None
    workers: int | None = None

    def __post_init__(self) -> None:
        thread_count(self.threads)
        if self.workers is not None and self.scheduler is not None:
            raise InputError("give either a scheduler or a number of workers, not both")
        if self.workers is not None and not 1 <= self.workers <= 1024:
            raise InputError(f"workers must be from 1 to 1024, not {self.workers}")


@contextmanager
def map_visits(
    task: Task[Result], source: Source, run: Run, lost: Callable[[str], Result]
) -> Iterator[Iterator[tuple[Visit, Result]]]:
    """Each visit with its result, in order. Leaving the block drops the work not yet begun.

    `lost` makes the result of a visit that kept killing its Dask worker, from the cause.
    """
    threads, visits = thread_count(run.threads), source.visits
    stars = [source.star(visit.planet) for visit in visits]
    if run.scheduler is None and run.workers is None:
        mapping = _map_on_threads(task, visits, stars, threads, source.kind == "raw")
    else:
        from ariel_fast.survey.cluster import map_on_cluster

        mapping = map_on_cluster(task, visits, stars, run.scheduler, run.workers, threads, lost)
    with mapping as results:
        tracked = track(results, len(visits), "visit", run.progress)
        yield zip(visits, tracked, strict=True)


@contextmanager
def _map_on_threads(
    task: Task[Result], visits: Sequence[Visit], stars: Sequence[StarInfo], threads: int, raw: bool
) -> Iterator[Iterator[Result]]:
    at_once = min(threads, len(visits))
    if raw:
        from ariel_fast.challenge.parquet import limit_decoder

        limit_decoder(threads)
        at_once = min(at_once, RAW_VISITS_AT_ONCE)
    pool = ThreadPoolExecutor(at_once, thread_name_prefix="ariel_fast")
    interrupted = False
    try:
        yield pool.map(task, visits, stars, [threads // at_once] * len(visits))
    except KeyboardInterrupt:
        interrupted = True
        raise
    finally:
        pool.shutdown(wait=not interrupted, cancel_futures=True)
