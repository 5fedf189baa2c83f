"""The competition's files: one long labelled table, read in blocks, and a folder of segments."""

import csv
import io
import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ariel_fast.base.arrays import Floats
from ariel_fast.base.errors import InputError
from ariel_fast.base.progress import track
from ariel_fast.files.table_shape import Shape, find_shape
from ariel_fast.files.tables import Table, read_table
from ariel_fast.series.features import CHUNK

SIGNAL, TIME_LEFT = "acoustic_data", "time_to_failure"
BLOCK_BYTES = 8 << 20
_LONGEST_LINE = 1 << 20


def read_blocks(path: str | os.PathLike[str], progress: bool) -> Iterator[tuple[Floats, Floats]]:
    """The (signal, time to failure) of a table, a few megabytes at a time. It may be a pipe."""
    shape, lines = None, 0
    total = -(-Path(path).stat().st_size // BLOCK_BYTES) or None
    for data in track(_whole_lines(Path(path)), total, "block", progress):
        if shape is None:
            shape = _shape_of(data, path)
        try:
            signal, left = _finite(Table(Path(path), data, shape), [SIGNAL, TIME_LEFT])
        except InputError as error:  # its line numbers count from the top of the block
            raise InputError(_shifted(str(error), lines)) from None
        yield signal, left
        shape = replace(shape, start=0)
        lines += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def find_segments(source: str | os.PathLike[str]) -> list[Path]:
    """The CSV files of a folder by name, or the one file that `source` is."""
    if not Path(source).is_dir():
        return [Path(source)]
    files = (path for path in Path(source).iterdir() if not path.name.startswith("."))
    if not (found := sorted(path for path in files if path.suffix.lower() == ".csv")):
        raise InputError(f"{source}: the folder has no .csv segments")
    return found


def read_segment(path: str | os.PathLike[str]) -> Floats:
    """The last chunk of a table's `acoustic_data`, or of its only column."""
    table = read_table(path, expect=[SIGNAL])
    signal = _finite(table, [SIGNAL if len(table.names) > 1 else 0])[0]
    if len(signal) < CHUNK:
        raise InputError(f"{path}: a segment needs {CHUNK:,} samples, not {len(signal):,}")
    return signal[-CHUNK:]


def _finite(table: Table, columns: list[str | int]) -> list[Floats]:
    values = list(map(table.column, columns))
    if not all(np.isfinite(column).all() for column in values):
        line = table.line(int(np.isfinite(values).all(axis=0).argmin()))
        raise InputError(f"{table.path}, line {line}: a value is missing or infinite")
    return values


def _shifted(message: str, lines: int) -> str:
    return re.sub(r"(?<=, line )\d+", lambda line: str(lines + int(line[0])), message, count=1)


def _shape_of(data: bytes, path: str | os.PathLike[str]) -> Shape:
    try:
        shape = find_shape(
            io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace"), [SIGNAL, TIME_LEFT], None
        )
    except csv.Error as error:
        raise InputError(f"{path}: not a table: {error}") from error
    if shape is None or b"\0" in data[:4096]:
        raise InputError(f"{path}: not a text table of {SIGNAL} and {TIME_LEFT}")
    return shape


def _whole_lines(path: Path) -> Iterator[bytes]:
    """Blocks in UTF-8, with line feeds."""
    with path.open("rb") as raw:
        encoding = json.detect_encoding(top := raw.peek())
        plain = encoding == "utf-8" and b"\r" not in top
        stream: Any = raw if plain else io.TextIOWrapper(raw, encoding, errors="replace")
        while block := stream.read(BLOCK_BYTES):
            if len(rest := stream.readline(_LONGEST_LINE)) == _LONGEST_LINE:
                raise InputError(f"{path}: not a text table: a line has over a megabyte")
            yield block + rest if plain else (block + rest).encode()
