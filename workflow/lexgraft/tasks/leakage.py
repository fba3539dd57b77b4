"""Keeps test examples out of training."""

from lexgraft.tasks.base import Columns, Task


def without_copies(task: Task, data: Columns, others: Columns | None) -> tuple[Columns, int]:
    """`data` less the examples that also stand in `others`, and how many those are."""
    kept = rows_without_copies(task, data, others)
    return take(data, kept), len(task.texts(data)) - len(kept)


def rows_without_copies(task: Task, data: Columns, others: Columns | None) -> list[int]:
    taken = set().union(*task.identities(others)) if others else set()
    return [row for row, keys in enumerate(task.identities(data)) if taken.isdisjoint(keys)]


def take(data: Columns, rows: list[int]) -> Columns:
    return {name: [cells[row] for row in rows] for name, cells in data.items()}
