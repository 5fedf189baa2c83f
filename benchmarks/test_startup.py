import sys

import pytest

from harness.memory import run_command

PYTHON = sys.executable


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("import ariel_fast", ["-c", "import ariel_fast"]),
        ("ariel-fast --help", ["-m", "ariel_fast", "--help"]),
    ],
)
def test_startup(bench, name, arguments):
    case = bench(name, "new process")
    case.process([PYTHON, *arguments])
    case.peer_command("import numpy", [PYTHON, "-c", "import numpy"])
    case.limit("bare interpreter", lambda: run_command([PYTHON, "-c", "pass"]))
