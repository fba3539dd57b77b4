"""Plans the study, and sets up what all rules share."""

import shlex
import sys

from snakemake.settings.types import DeploymentMethod

from lexgraft.running.project import CONDA_ENVIRONMENT
from lexgraft.running.schedule import job_file, load_schedule
from lexgraft.study.store import STAGES

schedule = load_schedule(workflow)

in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
python = "python" if in_conda else shlex.quote(sys.executable)
# `exec` lets signals reach the job itself, which saves before it ends.
RUN_JOB = (
    "PYTHONPATH={params.code:q}${{PYTHONPATH:+:$PYTHONPATH}} PYTHONSAFEPATH=1 "
    "exec {params.python} -m lexgraft.stages {params.frozen:q} --threads {threads} --log {log:q}"
)


wildcard_constraints:
    study="[^/]+",
    job="[^/]+",


onstart:
    schedule.start()
