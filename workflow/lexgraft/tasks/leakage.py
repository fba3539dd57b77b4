"""Keeps test examples out of training."""

import unicodedata

from lexgraft.tasks.base import Columns, Task


def _essence(text: str) -> str:
    """Copies differ in tokenisation, quotes and case. A text of only symbols stays as it is."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    return "".join(c for c in plain if unicodedata.category(c)[0] in "LMN") or plain


def without_test_examples(task: Task, train: Columns, test: Columns | None) -> tuple[Columns, int]:
    """The training data less the examples that also stand in `test`, and how many those are."""
    held_out = set(map(_essence, task.texts(test))) if test else set()
    kept = [row for row, text in enumerate(task.texts(train)) if _essence(text) not in held_out]
    removed = len(task.texts(train)) - len(kept)
    return {name: [cells[row] for row in kept] for name, cells in train.items()}, removed
