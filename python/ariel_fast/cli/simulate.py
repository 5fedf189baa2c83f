"""ariel-fast simulate"""

import argparse
import os

from ariel_fast.base.runtime import thread_count
from ariel_fast.base.settings import settings_of, with_settings
from ariel_fast.cli.options import add_threads
from ariel_fast.simulation.scenario import Scenario
from ariel_fast.workflows.simulate import simulate


def add_draw(parser: argparse.ArgumentParser, planets: int) -> None:
    """Which planets to simulate."""
    shown = "(default: %(default)s)"
    parser.add_argument("--year", type=int, default=2025, metavar="Y", help=f"2024 or 2025 {shown}")
    parser.add_argument("--planets", type=int, default=planets, metavar="N", help=shown)
    parser.add_argument("--seed", type=int, default=0, metavar="S", help=shown)


def limit_encoder(threads: int | None) -> None:
    """Polars sizes its pool once, as it is imported, so only the command can choose for it."""
    if threads is not None:
        os.environ["POLARS_MAX_THREADS"] = str(thread_count(threads))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", metavar="OUT", help="a new or empty folder")
    add_draw(parser, planets=4)
    parser.add_argument(
        "--test-planets", type=int, metavar="N", help="in the test split (default: as many again)"
    )
    parser.add_argument(
        "--curves",
        action="store_true",
        help="write light curves of the train split, 4 MB a visit, not raw files of 220 MB",
    )
    names = ", ".join(name for name in settings_of(Scenario()) if name != "year")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=f"depart from the year; repeat it, or use commas. The names: {names}",
    )
    add_threads(parser)


def run(options: argparse.Namespace) -> int:
    limit_encoder(options.threads)
    changes = ",".join(options.set).split(",")
    scenario = with_settings(Scenario(year=options.year), changes, "the simulation")
    names = ("planets", "test_planets", "seed", "curves", "threads")
    simulate(
        options.out, **{name: getattr(options, name) for name in names}, **settings_of(scenario)
    )
    print(f"Wrote {options.out}: simulated planets of {scenario.year}, with their true depths")
    return 0
