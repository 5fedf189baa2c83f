"""Filling a new folder so that a failure leaves nothing behind and nothing is replaced."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ariel_fast.base.errors import InputError


@contextmanager
def new_folder(path: str | os.PathLike[str], size: float = 0) -> Iterator[Path]:
    """Yield a draft folder, whose entries move into `path` if the block ends without an error.

    `path` must be absent or empty, on a disk with `size` bytes free.
    """
    target = Path(path)
    existed = target.exists()
    if existed and not target.is_dir():
        raise InputError(f"{path}: not a folder")
    if existed and (entry := next(target.iterdir(), None)):
        raise InputError(f"{path}: the folder holds {entry.name}; name a new or an empty one")
    free = shutil.disk_usage(next(filter(Path.exists, (target, *target.absolute().parents)))).free
    if size > free:
        raise InputError(f"{path}: about {size / 1e9:.1f} GB are needed, {free / 1e9:.1f} are free")
    draft = target / ".unfinished"
    draft.mkdir(parents=True)  # fails for the second of two runs
    try:
        yield draft
        for entry in list(draft.iterdir()):
            entry.rename(target / entry.name)
    finally:
        shutil.rmtree(draft)
        if not existed and not any(target.iterdir()):
            target.rmdir()
