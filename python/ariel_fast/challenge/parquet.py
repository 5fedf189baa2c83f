"""Decoding chosen columns of a Parquet file, with a clear message for each way it can fail."""

import multiprocessing
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ariel_fast.base.arrays import Floats
from ariel_fast.base.errors import InputError

_INDEX_PREFIX = "__index_level_"  # pandas stores an index that is not a plain range as a column

# Polars' threads do not survive a fork: in the child it would wait for them for ever.
_forked_with_polars = (
    "polars" in sys.modules
    and multiprocessing.parent_process() is not None
    and multiprocessing.get_start_method(allow_none=True) == "fork"
)


def _note_fork() -> None:
    global _forked_with_polars
    _forked_with_polars = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def limit_decoder(threads: int) -> None:
    """Size Polars' one pool of threads. It has no effect once Polars has been imported."""
    if "polars" not in sys.modules:
        os.environ.setdefault("POLARS_MAX_THREADS", str(threads))


class ParquetFile:
    """A file whose footer has been parsed, once. Columns are known by their position.

    Attributes:
        names: The columns, without an index that pandas added.
        rows: As the footer declares them. Check this before decoding anything.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with self.naming_faults():
            with path.open("rb") as stream:
                if not stream.read(1):
                    raise InputError("the file is empty")
            self._decoder = _Arrow(path) if _forked_with_polars else _Polars(path)
        self.names = [name for name in self._decoder.names if not name.startswith(_INDEX_PREFIX)]
        self.rows: int = self._decoder.rows

    def require_shape(self, rows: int, columns: int) -> None:
        if (self.rows, len(self.names)) != (rows, columns):
            raise InputError(
                f"{self.path}: it has {self.rows:,} rows and {len(self.names):,} columns, "
                f"not {rows:,} and {columns:,}"
            )

    def numbers(self, names: Sequence[str] | None = None) -> Floats:
        """(rows, columns) of float64, by default of all columns. A null becomes NaN."""
        with self.naming_faults():
            return self._decoder.numbers(self.names if names is None else names)

    def counts(self, positions: Sequence[int]) -> Any:
        """These columns as uint16, in one piece, in a table with the Arrow stream interface."""
        with self.naming_faults():
            table = self._decoder.counts([self.names[at] for at in positions])
            if len(table) != self.rows:
                raise InputError(f"it declares {self.rows:,} rows and holds {len(table):,}")
        return table

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        """Turn a failure in the block into an InputError that names the file."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
        except (KeyboardInterrupt, SystemExit, MemoryError, ImportError):
            raise
        except BaseException as error:  # Polars reports some damage by a panic, which is one
            if isinstance(error, OSError) and error.strerror:
                raise InputError(f"{self.path}: {error.strerror}") from error
            detail = str(error).strip().partition("\n")[0][:200]
            raise InputError(f"{self.path}: cut off, damaged or not Parquet ({detail})") from error


_NOT_COUNTS = "raw reads are whole numbers from 0 to 65535, and none is null"


class _Polars:
    def __init__(self, path: Path) -> None:
        import polars

        # A lazy frame keeps the parsed footer for all the selections that are made from it.
        self._frame = polars.scan_parquet(path, glob=False, hive_partitioning=False)
        schema = self._frame.collect_schema()
        self.names = schema.names()
        self._types = set(map(type, schema.values()))
        self.rows = self._frame.select(polars.len()).collect().item()

    def numbers(self, names: Sequence[str]) -> Floats:
        import polars

        frame = self._frame if names == self.names else self._frame.select(polars.col(names))
        if self._types != {polars.Float64}:
            frame = frame.cast(polars.Float64)
        return frame.collect().to_numpy()

    def counts(self, names: Sequence[str]) -> Any:
        import polars

        table = self._frame.select(polars.col(names)).collect()
        if self._types != {polars.UInt16}:
            stored, table = table, table.cast(polars.UInt16, strict=False)
            if not all(map(polars.Series.equals, stored, table)):
                raise InputError(_NOT_COUNTS)
        return table.rechunk()


class _Arrow:
    def __init__(self, path: Path) -> None:
        try:
            import pyarrow.parquet
        except ImportError as error:
            raise InputError(
                "Polars cannot decode it in a process forked from one that had loaded Polars. "
                "Install pyarrow, or start the process with the 'spawn' or 'forkserver' method"
            ) from error
        self._path = path
        footer = pyarrow.parquet.ParquetFile(path)
        self._footer, self.names = footer.metadata, footer.schema_arrow.names
        self.rows = self._footer.num_rows

    def _read(self, names: Sequence[str], kind: str) -> Any:
        import pyarrow.parquet

        table = pyarrow.parquet.ParquetFile(self._path, metadata=self._footer).read(
            list(names), use_threads=False
        )
        return table.cast(pyarrow.schema([(name, kind) for name in names])).combine_chunks()

    def numbers(self, names: Sequence[str]) -> Floats:
        import numpy as np

        return np.stack([column.to_numpy() for column in self._read(names, "float64").columns], 1)

    def counts(self, names: Sequence[str]) -> Any:
        return self._read(names, "uint16")
