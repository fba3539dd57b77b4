"""The architecture page's recipe for a task type, followed in a copy of the code."""

import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from manual.pages import CHECKOUT, blocks
from tasks import toys

RUN = """
import json, sys
from lexgraft.tasks.labelling import load
from running import run_study

study = run_study(json.loads(sys.argv[1]), ".", report=True)
print(load(study.artifact("swap") / "model").label(["tacé"])[0]["label"])
"""


def review(rng, language):
    words = toys.spelt(toys.filler(rng, 4, 6), language)
    return {"review": " ".join(words), "stars": rng.randint(1, 5)}


def test_a_task_type_takes_three_files(tmp_path):
    settings, reader, task = blocks(CHECKOUT / "docs/architecture.md", "python")
    code = shutil.copytree(CHECKOUT / "workflow/lexgraft", tmp_path / "lexgraft")
    tasks, reading = code / "config/tasks.py", code / "data/tasks/reading.py"
    tasks.write_text(
        tasks.read_text().replace("FileTask = ", f"{settings}FileTask = RatingTask | ")
    )
    reading.write_text(reading.read_text() + reader)
    (code / "tasks/types/rating.py").write_text(task)

    config = toys.study(
        tmp_path,
        tasks={"stars": toys.task(tmp_path, "rating", review)},
        encoders={"small": {"language": "l1", "architecture": "lstm", "width": 8, "tokens": 0}},
        embeddings={"l2": {"encoders": "small", "language": "l2", "init": "random", "tokens": 0}},
        finetuning={"rater": {"encoders": "small", "task": "stars", "tokens": 1000}},
    )
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(CHECKOUT / "tests")])}
    command = [sys.executable, "-c", RUN, json.dumps(config)]
    label = subprocess.check_output(command, cwd=tmp_path, env=env, text=True)
    assert label.strip() in [*"12345"]

    metrics = pd.read_parquet(tmp_path / "results/toy/metrics.parquet")
    (value,) = metrics.query(
        "stage == 'swap' & metric == 'within_one' & condition == 'model'"
    ).value
    (swapped,) = tmp_path.glob("results/store/swap/*")
    near = [abs(int(row["gold"]) - int(row["predicted"])) <= 1 for row in toys.predictions(swapped)]
    assert value == pytest.approx(sum(near) / len(near))
