"""The layout of a task's files, which may be given at three levels."""

from typing import Any

from lexgraft.config.task_base import Layout, Part, Splits, TaskBase
from lexgraft.spec.splits import own_columns


def layout_in_force(task: TaskBase, splits: Splits, part: Part) -> Layout:
    """The innermost level wins, and `label` is moved into `columns`."""
    values: dict[str, Any] = {}
    for level in (task, splits, part):
        given = {name: getattr(level, name) for name in Layout.model_fields}
        for name, value in (given | {"columns": own_columns(level), "label": None}).items():
            if isinstance(value, dict):
                values[name] = values.get(name, {}) | value
            elif value is not None:
                values[name] = value
    return Layout(**values)
