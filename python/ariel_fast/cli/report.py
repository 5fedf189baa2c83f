"""ariel-fast report"""

import argparse

from ariel_fast.cli.faults import report_faults
from ariel_fast.cli.options import add_data, add_method, add_run, data_options, run_options
from ariel_fast.workflows.report import report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", default="report.html", metavar="FILE", help="(default: %(default)s)"
    )
    parser.add_argument("--labels", metavar="FILE", help="true depths (default: the folder's own)")
    parser.add_argument("--year", type=int, metavar="Y", help="whose metric (default: the data's)")
    parser.add_argument("--title", metavar="TEXT", help="(default: the folder's name)")
    parser.add_argument("--model", metavar="FILE", help="a model from `ariel-fast train`")
    add_method(parser)
    add_data(parser)
    add_run(parser)


def run(options: argparse.Namespace) -> int:
    own = {name: getattr(options, name) for name in ("labels", "year", "title", "method", "model")}
    prediction = report(
        options.data, options.output, **own, **data_options(options), **run_options(options)
    )
    print(f"Wrote {options.output}: {prediction.summary()}")
    return report_faults(prediction.faults)
