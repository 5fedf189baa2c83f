"""Rate and peak memory of `ariel-fast predict` on a whole survey, made of links to a few visits.

    python benchmarks/survey_scale.py raw       1,100 full-size visits; about five minutes
    python benchmarks/survey_scale.py curves    10,000 planets from light curves

Options that it does not know, such as --method, go to the command. It needs Linux.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PLANETS = {"raw": 1100, "curves": 10_000}
ORIGINALS = {"raw": 4, "curves": 200}
PARTS = 5

# The command itself, with a line for each visit in place of its progress bar.
WATCHED = """
import pathlib, sys
from ariel_fast.base import progress
from ariel_fast.cli.main import main

def track(items, *_):
    for item in items:
        print("visit", flush=True)
        yield item

progress.track = track
status = main()
print(pathlib.Path("/proc/self/status").read_text())
sys.exit(status)
"""


def make_data(kind, planets, original, scratch):
    import ariel_fast
    from harness.links import linked

    original = original or ariel_fast.simulate(
        scratch / "original",
        planets=min(planets, ORIGINALS[kind]),
        test_planets=0,
        curves=kind == "curves",
    )
    return linked(original, scratch / "linked", planets)


def watch(arguments):
    """The seconds after which each visit was done, those of the whole command, and its peak MB."""
    start, done, peak = time.perf_counter(), [], None
    command = [sys.executable, "-c", WATCHED, "predict", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            if line == "visit\n":
                done.append(time.perf_counter() - start)
            elif match := re.match(r"VmHWM:\s+(\d+)", line):
                peak = int(match[1]) * 1024 / 1e6
    if process.returncode:
        sys.exit(f"predict ended with status {process.returncode}")
    return done, time.perf_counter() - start, peak


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=PLANETS)
    parser.add_argument("--planets", type=int, help="at least 10")
    parser.add_argument("--original", type=Path, help="link to this folder's training visits")
    options, passed_on = parser.parse_known_args()
    planets = options.planets or PLANETS[options.kind]
    with tempfile.TemporaryDirectory() as scratch:
        data = make_data(options.kind, planets, options.original, Path(scratch))
        done, seconds, peak = watch([data, "-o", Path(scratch, "submission.csv"), *passed_on])
    print("| Visits | ms a visit |\n| --- | --- |")
    for part in range(PARTS):
        first, last = (at * (planets - 1) // PARTS for at in (part, part + 1))
        rate = 1e3 * (done[last] - done[first]) / (last - first)
        print(f"| {first + 2:,} to {last + 1:,} | {rate:.1f} |")
    print(f"\n{planets:,} planets in {seconds:.1f} s; visits were done after {done[-1]:.1f} s")
    print(f"Peak memory {peak:.0f} MB; the limit is {600 + planets:,} MB")


if __name__ == "__main__":
    main()
