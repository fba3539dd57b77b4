"""What is taken from inside Snakemake. These fail if Snakemake changes."""

import json
import os
import subprocess
import sys

from lexgraft.running.snakemake_internals import with_signature
from workflow.projects import CHECKOUT

SNAKEFILE = """
import json
from lexgraft.running.snakemake_internals import Workflow, derived_resource

call = Workflow(workflow)
seen = {"passed on": [len(workflow.config_settings.configfiles)]}
seen["configfiles"] = [path.name for path in call.take_configfiles()]
seen["passed on"].append(len(workflow.config_settings.configfiles))

rule last:
    input: "2.link"
    output: touch("last")

rule link:
    input: lambda wildcards: ["1.link"] * (wildcards.number == "2")
    output: touch("{number}.link")
    resources: size=lambda wildcards: int(wildcards.number)

rule other:
    output: touch("other")

(link,) = call.rules(["link"])
given = {"size": link.resources.get("size")}
link.resources["double"] = derived_resource(given, lambda values: 2 * values["size"])
call.limit_resource("double", 3)

onstart:
    jobs = call.jobs_to_run(["link", "other", "last"])
    seen["jobs"] = {j.output[0]: [call.is_forced(j), j.resources.get("double")] for j in jobs}
    seen["limited"] = [workflow.scheduler.job_rate_limiter is not None]
    call.drop_default_rate_limit()
    seen["limited"].append(workflow.scheduler.job_rate_limiter is not None)
    call.forget_until()
    names = "is_main_process overrides in_conda gpu_limit forces submits_jobs only_touches"
    names += " cores_and_jobs"
    seen.update({name: getattr(call, name) for name in names.split()})
    call.snakefile.with_name("seen.json").write_text(json.dumps(seen))
"""


def test_the_command_line_and_the_dag_are_read_and_every_job_before_until_runs(tmp_path):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    (tmp_path / "study.yaml").write_text("a: 1")
    options = "last other --cores 2 --jobs 1 --until link other --forcerun other --resources gpu=5"
    options += " --configfile study.yaml --config size=2"
    env = os.environ | {"PYTHONPATH": str(CHECKOUT / "workflow")}
    command = [sys.executable, "-m", "snakemake", *options.split()]
    subprocess.run(command, cwd=tmp_path, env=env, check=True, timeout=120)
    assert json.loads((tmp_path / "seen.json").read_text()) == {
        "is_main_process": True,
        "configfiles": ["study.yaml"],
        "passed on": [1, 0],
        "overrides": {"size": 2},
        "in_conda": False,
        "gpu_limit": 5,
        "cores_and_jobs": [2, 1],
        "forces": True,
        "submits_jobs": False,
        "only_touches": False,
        "jobs": {"1.link": [False, 2], "2.link": [False, 3], "other": [True, None]},
        "limited": [True, False],
    }
    assert (tmp_path / "2.link").exists() and not (tmp_path / "last").exists()


def test_snakemake_takes_a_stored_signature_as_it_is():
    from snakemake.common import get_function_params

    function = with_signature(lambda wildcards, attempt: 1)
    assert get_function_params(function) is function.__signature__.parameters
