"""ariel-fast predict"""

import argparse

from ariel_fast.cli.faults import report_faults
from ariel_fast.cli.options import add_data, add_method, add_run, data_options, run_options
from ariel_fast.survey.status import status_path
from ariel_fast.workflows.predict import predict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        default="submission.csv",
        metavar="FILE",
        help="the submission, or with .npz the whole result (default: %(default)s)",
    )
    add_method(parser)
    parser.add_argument("--model", metavar="FILE", help="a model from `ariel-fast train`")
    add_data(parser)
    add_run(parser)


def run(options: argparse.Namespace) -> int:
    prediction = predict(
        options.data,
        options.output,
        method=options.method,
        model=options.model,
        **data_options(options),
        **run_options(options),
    )
    print(f"Wrote {options.output}: {prediction.summary()}")
    return report_faults(prediction.faults, status_path(options.output))
