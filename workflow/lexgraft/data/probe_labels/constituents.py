"""The constituents above each word, from Penn Treebank brackets."""

import re
from collections.abc import Iterator

from lexgraft.config.files import DataFile
from lexgraft.data.readers.lines import content_id, read_lines
from lexgraft.data.tasks.splits import Example
from lexgraft.errors import UserError

TOKEN = re.compile(r"[()]|[^\s()]+")
WRAPPERS = ("", "ROOT", "TOP")
TRACE = "-NONE-"
ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}

Leaf = tuple[str, list[str]]
"""A word, and the labels above it from its tag upwards."""


def ancestor_labels(file: DataFile, ancestor: int) -> Iterator[Example]:
    for place, leaves in read_trees(file):
        labels = [above[ancestor] if ancestor < len(above) else "None" for _, above in leaves]
        yield Example(
            {"words": [word for word, _ in leaves], "labels": labels}, place, content_id(file)
        )


def read_trees(file: DataFile) -> Iterator[tuple[str, list[Leaf]]]:
    """Without traces, function tags and the wrapper around each tree."""
    open_labels: list[str] = []
    leaves: list[Leaf] = []
    start = previous = ""
    for number, line in read_lines(file):
        for token in TOKEN.findall(line):
            if token == "(":
                start = start if open_labels else f"{file.path}:{number}"
                open_labels.append("")
            elif not open_labels:
                raise UserError(f"{file.path}:{number}: {token!r} stands outside every tree")
            elif token == ")":
                open_labels.pop()
                if not open_labels:
                    yield start, leaves
                    leaves = []
            elif previous == "(":
                open_labels[-1] = token
            elif previous != open_labels[-1]:
                raise UserError(f"{file.path}:{number}: the word {token!r} has no tag of its own")
            elif open_labels[-1] != TRACE:
                above = [bare(label) for label in reversed(open_labels) if label not in WRAPPERS]
                leaves.append((unescaped(token), above))
            previous = token
    if open_labels:
        raise UserError(f"{start}: the tree that starts here is never closed")


def bare(label: str) -> str:
    """`NP-SBJ-1` and `NP=2` are `NP`, and `-LRB-` stays."""
    return re.split(r"[-=]", label)[0] or label


def unescaped(word: str) -> str:
    for escape, bracket in ESCAPES.items():
        word = word.replace(escape, bracket)
    return word.replace("\\/", "/").replace("\\*", "*")
