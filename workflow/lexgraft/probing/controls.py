"""What a probe's score is compared with: predictions that need no encoder, and control tasks."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean, mode
from typing import Any

import torch
from torch import Tensor

from lexgraft.probing.examples import Examples, Task

Key = tuple[str, ...]


def majority(task: Task, words: list[str], by_word: bool) -> dict[str, Tensor]:
    """For dev and test, the commonest training label, or the mean value in a regression.

    With `by_word` it is that of the example's words. An unseen pair falls back on its second
    word, and an unseen word on the whole training set.
    """
    train = task.splits["train"]
    targets = train.targets.tolist()
    overall = mode(targets) if task.classes else fmean(targets)
    predicted = {s: [overall] * len(part) for s, part in task.splits.items() if s != "train"}

    def spelt(examples: Examples, last: int) -> Iterable[Key]:
        columns = examples.rows.T[-last:].tolist()
        return zip(*(map(words.__getitem__, column) for column in columns), strict=True)

    for last in range(1, train.rows.shape[1] + 1) if by_word else ():
        answers = (_commonest if task.classes else _means)(
            zip(spelt(train, last), targets, strict=True)
        )
        for split, fallback in predicted.items():
            keys = spelt(task.splits[split], last)
            predicted[split] = [*map(answers.get, keys, fallback, strict=True)]
    return {split: torch.tensor(values) for split, values in predicted.items()}


def _commonest(seen: Iterable[tuple[Key, Any]]) -> dict[Key, Any]:
    return dict(pair for pair, _ in reversed(Counter(seen).most_common()))


def _means(seen: Iterable[tuple[Key, Any]]) -> dict[Key, Any]:
    values = defaultdict(list)
    for key, value in seen:
        values[key].append(value)
    return {key: fmean(found) for key, found in values.items()}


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
