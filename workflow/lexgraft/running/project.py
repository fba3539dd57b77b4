"""Where the workflow's own files are: beside the package in a checkout, inside it in a wheel."""

from pathlib import Path

from lexgraft.store.fingerprint import PROJECT

RULES = PROJECT / "workflow" / "rules"
CONDA_ENVIRONMENT = PROJECT / "envs" / "lexgraft.yaml"
RESULTS = Path("results")
