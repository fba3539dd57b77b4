"""Runs the study in config.yaml, or the one given with --configfile."""

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.22")

# In a checkout, its own code goes before an installed lexgraft.
sys.path.insert(0, str(Path(workflow.basedir, "workflow")))

from lexgraft.running.project import RULES


include: RULES / "study.smk"
include: RULES / "stages.smk"
include: RULES / "report.smk"


rule all:
    input:
        rules.report.output,
    default_target: True
