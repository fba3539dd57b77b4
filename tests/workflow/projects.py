"""A copy of the project in a test's own folder, used as a user would: through its commands."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML

CHECKOUT = Path(__file__).parents[2]
PATIENCE_SECONDS = 600


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (answer := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return answer


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.store = folder / "results" / "store"
        self.code = folder / "workflow" / "lexgraft"
        self.env = os.environ | {
            "CUDA_VISIBLE_DEVICES": "",
            "TMPDIR": str(folder.parent),
            "no_proxy": "127.0.0.1",
        }
        self.python = sys.executable
        self.processes = []

    def copy_checkout(self):
        for name in ("workflow", "profiles", "envs"):
            shutil.copytree(CHECKOUT / name, self.folder / name)
        shutil.copy(CHECKOUT / "Snakefile", self.folder)

    def configure(self, config, name="config.yaml"):
        YAML().dump(config, self.folder / name)

    def start(self, *arguments, module="snakemake", **variables):
        """Start the command in a process group of its own. Its output goes to `.output`."""
        output = self.folder.parent / f"{self.folder.name}-output-{len(self.processes)}.txt"
        env = self.env | ({} if module == "snakemake" else {"PYTHONPATH": str(self.code.parent)})
        with output.open("w") as stream:
            process = subprocess.Popen(
                [self.python, "-m", module, *map(str, arguments)],
                cwd=self.folder,
                env=env | variables,
                stdout=stream,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        process.output = output
        self.processes.append(process)
        return process

    def finish(self, process, succeeds=True):
        status, text = process.wait(PATIENCE_SECONDS), process.output.read_text()
        assert (status == 0) == succeeds, text
        return text

    def snakemake(self, *arguments, succeeds=True):
        return self.finish(self.start("--cores", 2, *arguments), succeeds)

    def lexgraft(self, *arguments, succeeds=True):
        return self.finish(self.start(*arguments, module="lexgraft.cli"), succeeds)

    def scheduled(self, *arguments):
        """The jobs of a dry run, as `<stage>/<name>-<digest>` or `report`."""
        text = self.snakemake("--dry-run", *arguments)
        jobs = set(re.findall(r"output: results/\S+/jobs/(\S+)\.done", text))
        return jobs | set(re.findall(r"rule (report):", text))

    def stop(self):
        for process in self.processes:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()


class ToyProject(Project):
    """The real rules, store and runner, with jobs that take no time and do as the test says."""

    def plan(self, **jobs):
        if not self.code.exists():
            self.copy_checkout()
            shutil.copytree(Path(__file__).with_name("toy"), self.code, dirs_exist_ok=True)
            self.configure({"study": "toy"})
        (self.folder / "toy.json").write_text(json.dumps(jobs))

    def tell(self, order, *keys):
        """`hold`, `fail` or `full`."""
        for key in keys:
            (self.folder / f"{order}-{key}").touch()

    def release(self, *keys):
        for key in keys or ["*"]:
            for order in ("hold", "fail", "full"):
                for path in self.folder.glob(f"{order}-{key}"):
                    path.unlink()

    def starts(self):
        log = self.folder / "starts.jsonl"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def started(self):
        return [start["key"] for start in self.starts()]

    def wait_for_starts(self, count, process):
        wait_until(lambda: len(self.starts()) >= count or process.poll() is not None)
        assert len(self.starts()) >= count, process.output.read_text()
        return self.starts()

    def artifact(self, name):
        (folder,) = self.store.glob(f"*/{name}-" + "?" * 12)
        return folder

    def report(self, study="toy"):
        return (self.folder / "results" / study / "report.html").read_text().splitlines()

    def stop(self):
        super().stop()
        self.release()
