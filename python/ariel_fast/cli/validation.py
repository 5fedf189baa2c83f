"""The options of the commands that use labels."""

import argparse
from typing import Any

from ariel_fast.challenge.metric import POPULATION


def add_labels(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument("--labels", metavar="FILE", help=purpose)
    parser.add_argument(
        "--year",
        type=int,
        choices=tuple(POPULATION),
        help="whose metric to use, if the files do not show it",
    )


def add_validation(parser: argparse.ArgumentParser) -> None:
    add_labels(parser, "the true depths (default: the folder's)")
    parser.add_argument(
        "--folds", type=int, default=5, metavar="N", help="of the cross-validation (default: 5)"
    )
    parser.add_argument(
        "--by-star", action="store_true", help="keep the planets of a star in one fold"
    )


def validation_options(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("labels", "year", "folds", "by_star")}
