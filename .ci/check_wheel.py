"""Check the installed wheel: threaded by its own OpenMP runtime, typed, stripped and no more."""

import subprocess
from importlib.metadata import files
from pathlib import Path

import ariel_fast
from ariel_fast import _core

assert ariel_fast.build_info()["openmp"]

loaded = [line for line in Path("/proc/self/maps").read_text().splitlines() if "libgomp" in line]
assert loaded and all("ariel_fast.libs" in line for line in loaded), loaded

names = {str(file) for file in files("ariel-fast")}
assert {"ariel_fast/py.typed", "ariel_fast/__init__.pyi", "ariel_fast/_core/runtime.pyi"} <= names
assert not [name for name in names if name.endswith((".a", ".hpp", ".cpp", ".cmake"))]

sections = subprocess.check_output(["readelf", "--sections", _core.__file__], text=True)
assert ".symtab" not in sections, "the extension is not stripped"
