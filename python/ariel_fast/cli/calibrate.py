"""ariel-fast calibrate"""

import argparse

from ariel_fast.cli.faults import report_faults
from ariel_fast.cli.options import add_data, add_run, data_options, run_options
from ariel_fast.workflows.calibrate import calibrate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", required=True, metavar="CURVES", help="the folder to make or resume"
    )
    parser.add_argument(
        "--cubes",
        action="store_true",
        help="also store the binned image cubes; with --recipe, they are the organisers'",
    )
    add_data(parser, curves=False)
    add_run(parser, cache=False)


def run(options: argparse.Namespace) -> int:
    settings = data_options(options) | run_options(options)
    result = calibrate(options.data, options.output, cubes=options.cubes, **settings)
    print(result)
    return report_faults(result.faults, result.status_table)
