"""The results as one Markdown table."""

import os
import platform
from importlib.metadata import version

import numpy  # noqa: F401  (loads the BLAS that describe_machine names)
from threadpoolctl import threadpool_info

import ariel_fast

COLUMNS = (
    "Case",
    "Size",
    "1 thread",
    "2 threads",
    "Scaling",
    "Memory",
    "Fastest peer",
    "Its time",
    "Its memory",
    "Speed-up",
    "Other peers",
    "Limit",
)
LEGEND = (
    "Times are the best of the timed rounds. Speed-up is the fastest peer's time over our best. "
    "Memory is how far the process grew during a call, or a command's whole peak. "
    "A limit is work that cannot be avoided, with our best time as a multiple of it."
)


def our_best(row):
    return min(timing["seconds"] for timing in row["ours"].values())


def ranked_peers(row):
    return sorted(row["peers"].items(), key=lambda peer: peer[1]["seconds"])


def describe_machine(cpu):
    blas = {pool.get("architecture") for pool in threadpool_info()} - {None}
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (
        f"{cpu}, {cores} cores, {ariel_fast.build_info()['vector_level']} code; "
        f"{platform.system()}, Python {platform.python_version()}, numpy {version('numpy')}"
        + (f" (OpenBLAS {', '.join(sorted(blas))} kernels)" if blas else "")
    )


def markdown(rows):
    machines = sorted({row["machine"] for row in rows})
    lines = [COLUMNS, ["---"] * len(COLUMNS), *map(_cells, rows)]
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    paragraphs = [*(f"Measured on {machine}." for machine in machines), LEGEND, table]
    if missing := sorted({name for row in rows for name in row["missing"]}):
        paragraphs.append(f"Not installed, so not timed: {', '.join(missing)}.")
    return "\n\n".join(paragraphs) + "\n"


def _cells(row):
    one, two = (row["ours"].get(count, {}).get("seconds") for count in "12")
    best, peers = our_best(row), ranked_peers(row)
    name, peer = peers[0] if peers else ("", {})
    peaks = [timing["memory"] for timing in row["ours"].values() if timing["memory"] is not None]
    return [
        row["name"],
        row["size"],
        _time(one),
        _time(two),
        _ratio(one, two),
        _memory(max(peaks, default=None)),
        name,
        _time(peer.get("seconds")),
        _memory(peer.get("memory")),
        _ratio(peer.get("seconds"), best),
        "; ".join(f"{other} {_time(timing['seconds'])}" for other, timing in peers[1:]),
        "; ".join(
            f"{limit} {_time(seconds)} ({_ratio(best, seconds)})"
            for limit, seconds in row["limits"].items()
        ),
    ]


def figure(value):
    """Three digits or so, never in exponent form."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def _time(seconds):
    if seconds is None:
        return ""
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{figure(seconds * scale)} {unit}"


def _ratio(above, below):
    return f"{figure(above / below)}x" if above and below else ""


def _memory(size):
    return "" if size is None else "<1 MB" if size < 1e6 else f"{size / 1e6:,.0f} MB"
