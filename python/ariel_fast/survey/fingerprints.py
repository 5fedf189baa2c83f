"""Digests that change whenever the inputs, settings or code behind a result do."""

import dataclasses
import hashlib
import json
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ariel_fast import _core
from ariel_fast.methods.interface import Method
from ariel_fast.survey.visits import Visit

_WHOLE_FILE_BYTES, _END_BYTES = 8 << 20, 1 << 16


def fingerprint(*parts: Any) -> str:
    """A digest of JSON-ready values, arrays, bytes, dataclasses and methods."""
    return hashlib.sha256(json.dumps(parts, default=_describe).encode()).hexdigest()


def visit_fingerprint(visit: Visit) -> str:
    """Covers a visit's files, its calibration settings, and this package's code."""
    files = [_file_fingerprint(path) for path in visit.files()]
    return fingerprint(visit.planet, visit.index, files, visit.settings(), _code_fingerprint())


@cache
def python_fingerprint() -> str:
    """The same wherever the same version is installed, however it was compiled."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return fingerprint(*(path.read_bytes() for path in sources))


@cache
def _code_fingerprint() -> str:
    return fingerprint(python_fingerprint(), np.__version__, Path(_core.__file__).read_bytes())


def _file_fingerprint(path: Path) -> str | None:
    """A small file's content; a large one's size, time of last change and two ends."""
    try:
        with path.open("rb") as stream:
            status = os.fstat(stream.fileno())
            if status.st_size <= _WHOLE_FILE_BYTES:
                return fingerprint(stream.read(status.st_size))
            head = stream.read(_END_BYTES)
            stream.seek(-_END_BYTES, os.SEEK_END)
            return fingerprint(status.st_size, status.st_mtime_ns, head, stream.read())
    except OSError:  # loading the visit will name the cause
        return None


def _describe(value: Any) -> Any:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, np.ndarray):
        return [value.dtype.str, value.shape, value.tobytes()]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, Method):
        options = {name: option for name, option in vars(value).items() if name != "learnt"}
        return [type(value).__qualname__, options, _own_code(type(value))]
    if dataclasses.is_dataclass(value):
        return [type(value).__qualname__, vars(value)]
    return repr(value)


def _own_code(method: type[Method]) -> Any:
    """The file that defines a method, or in a notebook the compiled form of its `measure`."""
    path = getattr(sys.modules.get(method.__module__), "__file__", None)
    if path and Path(path).is_file():
        return _file_fingerprint(Path(path))
    code = method.measure.__code__
    return [code.co_code, code.co_names, [c for c in code.co_consts if type(c) is not type(code)]]
