"""The competition's files: one long labelled table, read in blocks, and a folder of segments."""

import csv
import io
import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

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
            signal, left = _finite(Table(Path(path), data, shape), [SIGNAL, TIME_LEFT]).T
        except InputError as error:  # its line numbers count from the top of the block
            raise InputError(_shifted(str(error), lines)) from None
        yield signal, left
        shape, lines = replace(shape, start=0), lines + data.count(b"\n")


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
    signal = _finite(table, [SIGNAL if len(table.names) > 1 else 0])[:, 0]
    if len(signal) < CHUNK:
        raise InputError(f"{path}: a segment needs {CHUNK:,} samples, not {len(signal):,}")
    return signal[-CHUNK:]


def _finite(table: Table, columns: list[str | int]) -> Floats:
    values = table.numbers(columns)
    if not np.isfinite(values).all():
        line = table.line(int(np.isfinite(values).all(axis=1).argmin()))
        raise InputError(f"{table.path}, line {line}: a value is missing or infinite")
    return values


def _shifted(message: str, lines: int) -> str:
    return re.sub(r"(?<=, line )\d+", lambda line: str(lines + int(line[0])), message, count=1)


def _shape_of(data: bytes, path: str | os.PathLike[str]) -> Shape:
    try:
        shape = find_shape(map(bytes.decode, io.BytesIO(data)), [SIGNAL, TIME_LEFT], None)
    except csv.Error as error:
        raise InputError(f"{path}: not a table: {error}") from error
    if shape is None:
        raise InputError(f"{path}: not a text table of {SIGNAL} and {TIME_LEFT}")
    return shape


def _whole_lines(path: Path) -> Iterator[bytes]:
    """Blocks in UTF-8, with line feeds."""
    with path.open("rb") as stream:
        encoding = json.detect_encoding(stream.peek(4)[:4])
        with io.TextIOWrapper(stream, encoding, errors="replace") as text:
            while block := text.read(BLOCK_BYTES):
                if len(rest := text.readline(_LONGEST_LINE)) == _LONGEST_LINE:
                    raise InputError(f"{path}: not a text table: a line has over a megabyte")
                yield (block + rest).encode()
