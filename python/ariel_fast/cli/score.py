"""ariel-fast score"""

import argparse

from ariel_fast.challenge.metric import POPULATION
from ariel_fast.cli.options import add_threads
from ariel_fast.workflows.score import score


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("submission", help="a submission file")
    parser.add_argument("labels", help="the true depths, such as train.csv")
    parser.add_argument(
        "--year",
        type=int,
        choices=tuple(POPULATION),
        help="whose metric to use (default: recognised from the labels)",
    )
    parser.add_argument(
        "--subset", action="store_true", help="score the planets that both files have"
    )
    add_threads(parser)


def run(options: argparse.Namespace) -> int:
    files = options.submission, options.labels
    print(score(*files, options.year, subset=options.subset, threads=options.threads))
    return 0
