"""What a probe's score is compared with: predictions that need no encoder, and control tasks."""

import random
from collections import defaultdict
from statistics import fmean, mode
from typing import Any

import torch
from torch import Tensor

from lexgraft.probing.examples import Examples, Task


def majority(task: Task, words: list[str], by_word: bool) -> dict[str, Tensor]:
    """For dev and test, the commonest training label, or the mean value in a regression.

    With `by_word` it is that of the example's words. An unseen pair falls back on its second
    word, and an unseen word on the whole training set.
    """

    def keys(examples: Examples) -> list[list[tuple[str, ...]]]:
        spelt = (tuple(words[row] for row in rows) for rows in examples.rows.tolist())
        return [list(dict.fromkeys([key, key[-1:], ()])) if by_word else [()] for key in spelt]

    train = task.splits["train"]
    seen: dict[tuple[str, ...], list[Any]] = defaultdict(list)
    for backoffs, target in zip(keys(train), train.targets.tolist(), strict=True):
        for key in backoffs:
            seen[key].append(target)
    answers = {key: mode(found) if task.classes else fmean(found) for key, found in seen.items()}
    return {
        split: torch.tensor(
            [
                next(answers[key] for key in backoffs if key in answers)
                for backoffs in keys(examples)
            ]
        )
        for split, examples in task.splits.items()
        if split != "train"
    }


def control_task(task: Task, words: list[str], seed: int) -> Task:
    """Each word type gets one target, drawn from those of train. A pair goes by its second word."""
    rng = random.Random(seed)
    pool = task.splits["train"].targets.tolist()
    drawn: dict[str, Any] = defaultdict(lambda: rng.choice(pool))
    targets = {
        split: torch.tensor([drawn[words[row]] for row in examples.rows[:, -1].tolist()])
        for split, examples in task.splits.items()
    }
    return task.with_targets(targets, "accuracy" if task.classes else "pearson")
