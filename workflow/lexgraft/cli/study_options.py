"""`--configfile` and `--config`, which choose a study just as they do for Snakemake."""

import argparse
from pathlib import Path

from lexgraft.running.planned import PlannedStudy, plan_config


def add_study_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--configfile", type=Path, default="config.yaml", help="the study (default: %(default)s)"
    )
    parser.add_argument(
        "--config", nargs="+", default=[], metavar="KEY=VALUE", help="changes to the config"
    )


def chosen_study(arguments: argparse.Namespace) -> PlannedStudy:
    overrides = {}
    if arguments.config:
        # Slow to import, but no other parser is sure to read the values as Snakemake does.
        from lexgraft.running.snakemake_internals import parse_overrides

        overrides = parse_overrides(arguments.config)
    return plan_config(arguments.configfile, overrides)
