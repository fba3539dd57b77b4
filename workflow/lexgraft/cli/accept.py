"""`lexgraft accept`: keep finished jobs where only lexgraft's code has changed."""

import argparse

from lexgraft.cli.study_options import add_study_options, chosen_study
from lexgraft.running.accepting import accept, acceptable
from lexgraft.store.artifacts import STAGES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "stages",
        nargs="+",
        choices=STAGES,
        metavar="STAGE",
        help=f"of {', '.join(STAGES)}; the jobs that theirs were made from are accepted too",
    )
    add_study_options(parser)


def run(arguments: argparse.Namespace) -> None:
    planned = chosen_study(arguments)
    earlier = acceptable(planned, arguments.stages)
    for job in planned.pending:
        if job.digest in earlier:
            accept(job, earlier[job.digest], planned.store)
            print(f"accepted {job.id}, made as {earlier[job.digest].id}")
    finished = planned.store.finished(planned.plan.jobs.values())
    left = sum(
        job.stage in arguments.stages for job in planned.pending if job.digest not in finished
    )
    print(f"{planned.study.study}: {len(earlier)} accepted, {left} of these stages still to run")
    if left:
        print("No finished job has both their settings and their inputs. `lexgraft plan` says why")
