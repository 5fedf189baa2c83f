"""ariel-fast demo"""

import argparse

from ariel_fast.cli.options import add_threads
from ariel_fast.cli.simulate import add_draw, limit_encoder
from ariel_fast.workflows.demo import demo


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        default="ariel-fast-demo",
        metavar="DIR",
        help="for the report, the submission and the labels (default: %(default)s)",
    )
    add_draw(parser, planets=3)
    add_threads(parser)


def run(options: argparse.Namespace) -> int:
    limit_encoder(options.threads)
    print("Simulating full-size raw visits, which takes most of the time...", flush=True)
    settings = {name: getattr(options, name) for name in ("year", "planets", "seed", "threads")}
    print(demo(options.output, **settings))
    return 0
