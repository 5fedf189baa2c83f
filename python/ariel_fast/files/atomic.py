"""Writing a file so that readers see the old content or the new, never a part."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary stream that replaces `path` if the block ends without an error."""
    target = Path(path).resolve()  # write through a link instead of replacing it
    draft = target.with_name(f".{target.name}.{os.urandom(6).hex()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        if draft.exists():
            draft.unlink()


def remove_drafts(folder: Path, older_than: float) -> None:
    """Remove what a killed `atomic_write` left in `folder` at least that many seconds ago."""
    for draft in folder.glob(".*." + "[0-9a-f]" * 12 + ".part"):
        with suppress(OSError):
            if not older_than or time.time() - draft.stat().st_mtime > older_than:
                draft.unlink()
