"""Keeps test examples out of training."""

from lexgraft.tasks.base import Columns, Task


def without_copies(task: Task, data: Columns, others: Columns | None) -> tuple[Columns, int]:
    """`data` less the examples that also stand in `others`, and how many those are."""
    taken = set().union(*task.identities(others)) if others else set()
    identities = task.identities(data)
    kept = [row for row, identity in enumerate(identities) if taken.isdisjoint(identity)]
    removed = len(identities) - len(kept)
    return {name: [cells[row] for row in kept] for name, cells in data.items()}, removed
