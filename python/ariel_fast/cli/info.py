"""ariel-fast info"""

import argparse

from ariel_fast.cli.options import add_threads
from ariel_fast.workflows.info import info


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a raw folder or a curves folder")
    parser.add_argument("--split", choices=("train", "test"), help="(default: both)")
    add_threads(parser)


def run(options: argparse.Namespace) -> int:
    print(info(options.data, split=options.split, threads=options.threads))
    return 0
