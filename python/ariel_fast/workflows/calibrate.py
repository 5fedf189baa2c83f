"""From raw detector files to a curves folder."""

import os
from pathlib import Path

from ariel_fast.survey.calibrating import Calibrated, calibrate_source
from ariel_fast.survey.runs import Run, Scheduler
from ariel_fast.survey.sources import Settings, open_source


def calibrate(
    data: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    split: str | None = None,
    calibration: "Settings | None" = None,
    cubes: bool = False,
    threads: int | None = None,
    strict: bool = False,
    scheduler: "Scheduler | None" = None,
    workers: int | None = None,
    progress: bool = True,
) -> Calibrated:
    """Write the light curves of each visit of a raw folder to `<planet id>_<visit>.npz`.

    A visit that an earlier run made from the same files, settings and code is kept, so a broken
    run resumes. A damaged visit does not stop the run: see `faults` of the result.

    Args:
        data: A raw folder.
        output: The curves folder. It also gets the star table, the labels and a status table.
        split: "train" or "test". The default is "test", or the only one present.
        calibration: The settings. `Calibration.organisers()` is the organisers' exact recipe.
        cubes: Also store each sensor's binned images, under the key `cubes/<sensor>`.
        threads: The default is all that this process may have.
        strict: Raise InputError at the first damaged visit.
        scheduler: A Dask scheduler's address, or a Client, to spread the visits over.
        workers: Start a Dask cluster of this many processes on this machine.
        progress: Show a bar on standard error once the work has taken two seconds.
    """
    run = Run(threads, progress, strict, None, scheduler, workers)
    source = open_source(data, split, calibration=calibration)
    return calibrate_source(source, Path(output).absolute(), cubes, run)
