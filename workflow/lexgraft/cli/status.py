"""`lexgraft status`: how far the study and its running jobs are."""

import argparse

from lexgraft.cli.study_options import add_study_options, chosen_study
from lexgraft.running.progress import describe_progress, unfinished_jobs
from lexgraft.store.artifacts import digest_of

add_arguments = add_study_options


def run(arguments: argparse.Namespace) -> None:
    planned = chosen_study(arguments)
    pending = {job.digest for job in planned.pending}
    for job in unfinished_jobs(planned.store):
        # A job may still be running for a config that has been edited since, or for another study.
        if job["running"] or digest_of(job["id"]) in pending:
            print("running" if job["running"] else "stopped", describe_progress(job))
    report = "up to date" if planned.report_is_current() else "still to be written"
    done, total = len(planned.finished), len(planned.plan.jobs)
    print(f"{planned.study.study}: {done} of {total} jobs finished; the report is {report}")
