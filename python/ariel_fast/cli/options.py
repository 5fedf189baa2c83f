"""Options that several subcommands share."""

import argparse


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="threads to use (default: all)")
