"""Finding the separator, the header and the first row of data from the top of a text table."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from ariel_fast.files.numerals import MISSING, decimal_mark, looks_numeric

# The shape is judged from this corner of the table, so that wide tables cost no more.
SAMPLE_ROWS, SAMPLE_COLUMNS = 60, 24

_FILLER = re.compile(r"#(?![A-Z/0]+[!?]|N/A)|```|sep=.\s*$|[\s,;|]*$")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Shape:
    """How a table is laid out. `start` counts the lines above the first row of data."""

    separator: str
    decimal: str
    names: list[str]
    units: list[str]
    numeric: list[bool]
    start: int


def key_of(name: str) -> str:
    """A column's name without its case, spaces and punctuation: "Planet ID" is "planet_id"."""
    return re.sub(r"[\W_]+", "", name.casefold())


def is_filler(line: str) -> bool:
    """Whether a line holds no row: it is a comment, or blank but for separators."""
    return _FILLER.match(line.lstrip()) is not None


def split_cells(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_shape(lines: Iterable[str], expect: Collection[str], header: bool | None) -> Shape | None:
    """The shape of the table that begins with `lines`, or None if they hold no numbers."""
    sample: dict[int, str] = {}
    comment = ""
    for number, line in enumerate(lines):
        if not is_filler(line):
            sample[number] = line
        elif not sample and line.startswith("#"):
            comment = line.lstrip("# ")
        if len(sample) == SAMPLE_ROWS:
            break
    separator = _find_separator(list(sample.values()))
    rows = [_cells(line, separator) for line in sample.values()]
    numeric = _numeric_columns(rows)
    if not any(numeric):
        return None
    first = next((i for i, row in enumerate(rows) if _is_data(row, numeric)), len(rows) - 1)
    at = None if header is False else _find_header(rows[: first + 1], len(numeric), expect, header)
    units: list[str] = []
    if at is None:
        names = _cells(comment, separator)  # where numpy.savetxt puts them
        names = names if len(names) == len(numeric) and header is not False else []
    else:
        names, first = rows[at], at + 1
        if first < len(rows) and len(numeric) > 1 and not any(map(looks_numeric, rows[first])):
            units, first = rows[first], first + 1
    if first == len(rows):
        return None
    if names and len(names) == len(numeric) - 1 and rows[first][-1]:
        names = ["", *names]  # R gives its row names no heading
    width = max(len(_trimmed(row)) for row in [names, *(rows[first:] if at is None else [])])
    corner = (cell for row in rows[first:] for cell in row[:SAMPLE_COLUMNS])
    return Shape(
        separator,
        "," if separator == "\x1f" else decimal_mark(corner, separator),
        (names + [""] * width)[:width],
        (units + [""] * width)[:width],
        (numeric + [False] * width)[:width],
        list(sample)[first],
    )


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(split_cells([line], separator), [])]


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((i + 1 for i, cell in enumerate(row) if cell), default=0)]


def _find_separator(lines: list[str]) -> str:
    """The separator that yields the most numbers."""
    heading = [line for line in lines if not _DECIMAL_COMMA.fullmatch(line.strip())]
    if len(heading) == 1 and not re.search("[,;\t]", heading[0]) and "," in "".join(lines):
        return "\x1f"  # one named column with decimal commas: nothing separates

    def numbers(separator: str) -> int:
        rows = (_cells(line[: 40 * SAMPLE_COLUMNS], separator) for line in lines[-12:])
        return sum(looks_numeric(cell) for row in rows for cell in row)

    present = [mark for mark in ";\t,| " if any(mark in line for line in lines[-2:])]
    return max(present, key=numbers) if len(present) > 1 else (*present, ",")[0]


def _numeric_columns(rows: list[list[str]]) -> list[bool]:
    """Which columns hold numbers, judged from the last rows of the commonest length."""
    rows = [row for row in rows if any(map(looks_numeric, row[:SAMPLE_COLUMNS]))][::-1]
    if not rows:
        return []
    width = Counter(map(len, rows)).most_common(1)[0][0]
    columns = zip(*[row for row in rows if len(row) == width][:5], strict=True)
    return [any(map(looks_numeric, column)) for column in columns]


def _is_data(row: list[str], numeric: list[bool]) -> bool:
    cells = [cell for cell, number in zip(row, numeric, strict=False) if number]
    return (
        len(_trimmed(row)) >= min(2, len(numeric) - 1)
        and any(map(looks_numeric, cells))
        and all(looks_numeric(cell) or cell.lower() in MISSING for cell in cells)
    )


def _find_header(
    rows: list[list[str]], width: int, expect: Collection[str], header: bool | None
) -> int | None:
    """Which of `rows`, of which the last is data, names the columns. Titles may come before it."""
    expected = {key_of(name) for name in expect}
    for at, row in enumerate(rows):
        if expected and expected.intersection(map(key_of, row)):
            return at
    if width == 1 and len(rows) > 1:
        return len(rows) - 2
    distinct = [len(set(row[1:]) - {""}) + 1 for row in rows[:-1]]
    if distinct and max(distinct) > width / 2:
        return distinct.index(max(distinct))
    # All-numeric names are a header if the caller says so, or under pandas's empty corner.
    return len(rows) - 1 if header or (width > 1 and not rows[-1][0]) else None
