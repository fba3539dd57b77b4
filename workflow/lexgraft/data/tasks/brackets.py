"""Spans written as brackets, `(PER* * *)`, as in CoNLL-2005 and CoNLL-2012."""

import re

from lexgraft.data.tasks.labels import count_labels
from lexgraft.data.tasks.splits import Example
from lexgraft.errors import UserError

BRACKET = re.compile(r"(?:\([^()*\s]+|(?=\*))\*?\)?")


def brackets_to_iob(examples: list[Example]) -> None:
    """In place, if all the labels are such."""
    if not all(map(BRACKET.fullmatch, count_labels(examples, "labels"))):
        return
    for example in examples:
        tags, kind, sound = [], "", True
        for label in example.row["labels"]:
            opened = label.strip("(*)")
            tags.append(f"B-{opened}" if opened else f"I-{kind}" if kind else "O")
            sound &= not (opened and kind) and (tags[-1], label) != ("O", "*)")
            kind = "" if label.endswith(")") else opened or kind
        if kind or not sound:
            raise UserError(
                f"{example.place}: the brackets of this sentence's labels are nested or do not "
                "pair up. To score the labels as they stand, set `metric: accuracy`."
            )
        example.row["labels"] = tags
