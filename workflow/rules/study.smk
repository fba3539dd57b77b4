"""Plans the study, and sets up what all rules share."""

import gc
import shlex
import sys

from snakemake.settings.types import DeploymentMethod

# Planning makes many objects and frees few, so the collector's usual pace only costs time.
gc.freeze()
gc.set_threshold(200_000)

from lexgraft.running.project import CONDA_ENVIRONMENT
from lexgraft.running.schedule import job_command, job_file, load_schedule

schedule = load_schedule(workflow)

in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
python = "python" if in_conda else shlex.quote(sys.executable)

wildcard_constraints:
    study="[^/]+",
    job="[^/]+",


onstart:
    schedule.start()
