"""Run each given script, or the python blocks of each given page, in an empty folder."""

import re
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.DOTALL | re.MULTILINE)


def program(path: Path) -> str:
    """The file's code. A page's blocks keep their line numbers, for the sake of tracebacks."""
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".py":
        return text
    code = ""
    for block in BLOCK.finditer(text):
        code += "\n" * (text.count("\n", 0, block.start(2)) - code.count("\n"))
        code += textwrap.dedent(block[2])
    return code


def passes(path: Path) -> bool:
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as home:
        script, folder = Path(home, f"{path.stem}_example.py"), Path(home, "empty")
        script.write_text(program(path), encoding="utf-8")
        folder.mkdir()
        done = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)
    verdict = f"FAILED\n{done.stdout}{done.stderr}" if done.returncode else "ok"
    print(f"{path} ({time.perf_counter() - started:.0f} s): {verdict}", flush=True)
    return done.returncode == 0


if __name__ == "__main__":
    results = [passes(path) for path in map(Path, sys.argv[1:]) if program(path)]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    sys.exit(not all(results))
