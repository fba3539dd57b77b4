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

# Under its default rate limit, Snakemake adds a timer for good with each finished job, and was
# using a tenth of a core after 60. The cores, or `--jobs` on a cluster, limit the rate anyway.
rate = workflow.scheduling_settings and workflow.scheduling_settings.max_jobs_per_timespan
if rate and (rate.max_jobs, rate.timespan) == (100, 1):
    workflow.scheduling_settings.max_jobs_per_timespan = None

in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
python = "python" if in_conda else shlex.quote(sys.executable)

wildcard_constraints:
    study="[^/]+",
    job="[^/]+",


onstart:
    schedule.start()
