"""ariel-fast compare"""

import argparse

from ariel_fast.cli.faults import DAMAGED, report_faults
from ariel_fast.cli.options import add_data, add_run, data_options, run_options
from ariel_fast.cli.validation import add_validation, validation_options
from ariel_fast.methods.registry import METHODS
from ariel_fast.workflows.compare import compare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--methods",
        metavar="A,B,...",
        help=f"each as for predict's --method (default: {','.join(METHODS)})",
    )
    add_validation(parser)
    add_data(parser, usual_split="train")
    add_run(parser)


def run(options: argparse.Namespace) -> int:
    settings = validation_options(options) | data_options(options) | run_options(options)
    comparison = compare(options.data, options.methods, **settings)
    print(comparison)
    return report_faults(comparison.faults) or (DAMAGED if comparison.failures else 0)
