"""Plans the study, and sets up what all rules share."""

import gc
import shlex
import sys

# Planning makes many objects and frees few, so the collector's usual pace only costs time.
gc.freeze()
gc.set_threshold(200_000)

from lexgraft.running.project import CONDA_ENVIRONMENT
from lexgraft.running.schedule import job_command, job_file, load_schedule
from lexgraft.running.snakemake_internals import Workflow

call = Workflow(workflow)
schedule = load_schedule(call)
python = "python" if call.in_conda else shlex.quote(sys.executable)

wildcard_constraints:
    study="[^/]+",
    job="[^/]+",


onstart:
    schedule.start()


onsuccess:
    schedule.finish()
