"""`--configfile` and `--config`, which choose a study just as they do for Snakemake."""

import argparse
from pathlib import Path
from typing import Any

from lexgraft.errors import UserError
from lexgraft.running.planned import PlannedStudy, plan_config


def add_study_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--configfile", type=Path, default="config.yaml", help="the study (default: %(default)s)"
    )
    parser.add_argument(
        "--config", nargs="+", default=[], metavar="KEY=VALUE", help="changes to the config"
    )


def chosen_study(arguments: argparse.Namespace) -> PlannedStudy:
    return plan_config(arguments.configfile, _overrides(arguments.config))


def _overrides(entries: list[str]) -> dict[str, Any]:
    if not entries:
        return {}
    # Slow to import, but no other parser is sure to read the values as Snakemake does.
    from snakemake.cli import parse_config

    try:
        return parse_config(entries)
    except ValueError as error:
        raise UserError(f"--config: {error}") from None
