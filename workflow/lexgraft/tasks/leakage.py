"""Keeps test examples out of training."""

from lexgraft.tasks.base import Columns, Task


def without_test_examples(task: Task, train: Columns, test: Columns | None) -> tuple[Columns, int]:
    """The training data less the examples that also stand in `test`, and how many those are."""
    held_out = set().union(*task.identities(test)) if test else set()
    identities = task.identities(train)
    kept = [row for row, identity in enumerate(identities) if held_out.isdisjoint(identity)]
    removed = len(identities) - len(kept)
    return {name: [cells[row] for row in kept] for name, cells in train.items()}, removed
