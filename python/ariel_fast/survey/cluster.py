"""Running the per-visit task on Dask workers, which read their own files."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, TypeVar

from ariel_fast.base.errors import InputError, require
from ariel_fast.data.star import StarInfo
from ariel_fast.survey.fingerprints import python_fingerprint
from ariel_fast.survey.visits import RawFiles, Visit

Result = TypeVar("Result")

LOOPBACK = "127.0.0.1"


@contextmanager
def map_on_cluster(
    task: Callable[[Visit, StarInfo, int], Result],
    visits: Sequence[Visit],
    stars: Sequence[StarInfo],
    scheduler: Any,
    workers: int | None,
    threads: int,
    lost: Callable[[str], Result],
) -> Iterator[Iterator[Result]]:
    """The results in order. Dask itself hands a dead worker's visits to the others."""
    distributed = require("distributed", "dask")
    with ExitStack() as stack:
        if workers is not None:
            cluster = stack.enter_context(local_cluster(workers, threads))
            client = stack.enter_context(distributed.Client(cluster, set_as_default=False))
        elif isinstance(scheduler, distributed.Client):
            client = scheduler
        else:
            client = stack.enter_context(_connect(distributed, scheduler))
        on_worker = partial(_run_on_worker, task, python_fingerprint())
        futures = client.map(on_worker, visits, stars, pure=False)

        def results() -> Iterator[Result]:
            futures.reverse()
            while futures:  # a future that is dropped frees its result on the worker
                try:
                    yield futures[-1].result()
                except distributed.KilledWorker:
                    yield lost("every worker that took this visit died: is memory short?")
                futures.pop().release()

        try:
            yield results()
        finally:
            client.cancel(futures)


def local_cluster(workers: int, threads: int) -> Any:
    """Worker processes on this machine. Every port, the status pages' too, is on loopback."""
    return require("distributed", "dask").LocalCluster(
        n_workers=workers,
        threads_per_worker=max(1, threads // workers),
        host=LOOPBACK,
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
        silence_logs=logging.CRITICAL,
    )


def _connect(distributed: Any, address: object) -> Any:
    if not isinstance(address, str) or not address:
        raise InputError(f"scheduler must be an address or a Dask Client, not {address!r}")
    try:
        return distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error


def _run_on_worker(
    task: Callable[[Visit, StarInfo, int], Result], code: str, visit: Visit, star: StarInfo
) -> Result:
    from distributed import get_worker

    worker = get_worker()
    if code != python_fingerprint():
        raise InputError(f"the Dask worker at {worker.address} has another version of ariel_fast")
    if isinstance(visit, RawFiles):
        from ariel_fast.challenge.parquet import limit_decoder

        limit_decoder(worker.state.nthreads)
    return task(visit, star, 1)
