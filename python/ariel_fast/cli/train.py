"""ariel-fast train"""

import argparse

from ariel_fast.cli.faults import report_faults
from ariel_fast.cli.options import add_data, add_method, add_run, data_options, run_options
from ariel_fast.cli.validation import add_validation, validation_options
from ariel_fast.workflows.train import train


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the model file")
    add_method(parser)
    add_validation(parser)
    parser.add_argument(
        "--out-of-fold", metavar="FILE", help="write the cross-validated predictions, for blend"
    )
    add_data(parser, usual_split="train")
    add_run(parser)


def run(options: argparse.Namespace) -> int:
    model = train(
        options.data,
        options.output,
        method=options.method,
        out_of_fold=options.out_of_fold,
        **validation_options(options),
        **data_options(options),
        **run_options(options),
    )
    print(f"Wrote {options.output}: {model.summary()}")
    return report_faults(model.faults)
